// What the readers of edges share: weights, direction, and parallel edges.
#pragma once

#include "kernels/primitives/order_key.hpp"
#include "src/io/cells.hpp"
#include "src/io/graph.hpp"
#include "src/io/text_file.hpp"

namespace rankwise::io {

class EdgeCollector {
 public:
  EdgeCollector(const TextFile& file, const GraphOptions& options);

  /// From here on, every edge is added in both directions.
  void make_undirected() { undirected_ = true; }

  void add(int64_t from, int64_t to) { add_key(from, to, real_weights_ ? order_key(1.0) : 1); }
  /// A weight of inf, or one that --missing names, makes no edge. Any other that is not a number is refused.
  void add(int64_t from, int64_t to, const Cell& weight, std::string_view text, int64_t line);
  void add(int64_t from, int64_t to, std::string_view weight, int64_t line) {
    add(from, to, read(weight), weight, line);
  }

  Cell read(std::string_view weight) const { return reader_.read(weight); }

  /// `positions`, if given, maps the numbers by which ends were added to their places among `vertices`.
  Graph finish(Vertices vertices, const std::vector<int64_t>& positions = {});

 private:
  void add_key(int64_t from, int64_t to, int64_t key);

  const TextFile& file_;
  CellReader reader_;
  bool undirected_;
  bool unweighted_;
  bool real_weights_ = false;
  std::vector<apsp::Edge> edges_;
};

}  // namespace rankwise::io
