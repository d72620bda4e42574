#include "src/io/edge_collector.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace rankwise::io {

EdgeCollector::EdgeCollector(const TextFile& file, const GraphOptions& options)
    : file_(file),
      reader_(options.reading, ' '),
      undirected_(options.undirected),
      unweighted_(options.unweighted) {}

void EdgeCollector::add(int64_t from, int64_t to, const Cell& weight, std::string_view text, int64_t line) {
  if (weight.kind == Cell::Kind::named_missing || (std::isinf(weight.real) && weight.real > 0)) return;
  if (unweighted_) return add(from, to);
  if (weight.is_word() || std::isinf(weight.real) || is_missing(weight.integer)) {
    throw file_.error_at(line, "{} is not a number that can be a weight", excerpt(text));
  }
  if (!weight.is_number()) {
    throw file_.error_at(line, "the weight is missing; give one, or leave such edges out with --missing '{}'",
                         text);
  }

  if (weight.kind == Cell::Kind::real && !real_weights_) {
    real_weights_ = true;
    for (apsp::Edge& edge : edges_) edge.weight = order_key(static_cast<double>(edge.weight));
  }
  add_key(from, to, real_weights_ ? order_key(weight.real) : weight.integer);
}

void EdgeCollector::add_key(int64_t from, int64_t to, int64_t key) {
  edges_.push_back({from, to, key});
  if (undirected_) edges_.push_back({to, from, key});
}

Graph EdgeCollector::finish(Vertices vertices, const std::vector<int64_t>& positions) {
  if (!positions.empty()) {
    for (apsp::Edge& edge : edges_) edge = {positions[edge.from], positions[edge.to], edge.weight};
  }
  std::ranges::sort(edges_, {},
                    [](const apsp::Edge& edge) { return std::tuple(edge.from, edge.to, edge.weight); });
  const auto parallel = [](const apsp::Edge& a, const apsp::Edge& b) {
    return a.from == b.from && a.to == b.to;
  };
  edges_.erase(std::unique(edges_.begin(), edges_.end(), parallel), edges_.end());
  return {file_.path, "", std::move(vertices),
          EdgeList{real_weights_ ? type_of<double> : type_of<int64_t>, std::move(edges_)}};
}

}  // namespace rankwise::io
