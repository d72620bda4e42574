// The layouts in which apsp writes its answers.
#pragma once

#include "src/apsp/result_rows.hpp"
#include "src/apsp/routes.hpp"
#include "src/io/writing/output.hpp"

namespace rankwise::cli {

/// Each way of writing is collective.
struct ApspOutput {
  const JobContext& context;
  const apsp::Task& task;
  const std::string& units;
  io::Output& output;

  void write_matrix(apsp::ResultRows& matrix, ElementType type, bool with_predecessors) const;
  void write_summary(const std::vector<apsp::RowSummary>& summaries) const;
  /// From the only source.
  void write_path(const apsp::Route& route, int64_t end) const;
};

}  // namespace rankwise::cli
