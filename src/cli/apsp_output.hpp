// The layouts in which apsp writes its answers.
#pragma once

#include "src/apsp/dense.hpp"
#include "src/io/output.hpp"

namespace rankwise::cli {

/// Each way of writing is collective.
struct ApspOutput {
  const Context& context;
  const apsp::Problem& problem;
  const apsp::Distances& distances;
  const std::vector<int64_t>& sources;
  const std::string& units;
  io::Output& output;

  void write_matrix(ElementType type, bool with_predecessors) const;
  void write_summary() const;
  /// From the only source.
  void write_path(int64_t end) const;
};

}  // namespace rankwise::cli
