// Exact nearest neighbours.
//
//   rankwise::NeighborIndex index(context, points, {.metric = rankwise::DistanceMetric::cosine});
//   auto near = index.search(queries, {.k = 10});
#pragma once

#include <span>

#include "rankwise/context.hpp"
#include "rankwise/options.hpp"
#include "rankwise/sink.hpp"

namespace rankwise {

/// For this rank's queries, and where they lie. The nearest comes first, and of equals the lowest row.
struct NeighborResult {
  Tensor neighbors;  ///< int64 [query][k].
  Tensor distances;  ///< float64 [query][k].
  /// [query], if the index has labels or targets: an int64 label, of equal votes the lowest, or a float64
  /// mean.
  Tensor prediction;
  Tensor probabilities;  ///< float64 [query][class], if asked for.
  /// With a radius, the first two have one axis, and this cuts them: int64 [queries + 1]. A sink gets it
  /// first.
  Tensor offsets = {};
  /// The share of the given answers that are as near as the true k-th, each counted once. Over all ranks.
  std::optional<double> recall = {};
};

/// Copies share the points, and the k-d trees that a search has built of a copy of them. Searches need the
/// context to be still there.
class RANKWISE_API NeighborIndex {
 public:
  /// Collective. `points` is [row][coordinate]. A view is copied, unless it is borrowed. A source is read by
  /// each search, and must outlive the index.
  NeighborIndex(Context& context, const Input& points, const IndexOptions& options = {});

  /// Collective.
  NeighborResult search(const Input& queries, const SearchOptions& options, Sink* sink = nullptr) const;
  /// Collective. The queries are the points that this rank gave, and none is its own neighbour.
  NeighborResult search_self(const SearchOptions& options, Sink* sink = nullptr) const;

  /// What the first `options.k` of lists of `length` predict, so that one search serves to try several k. The
  /// lists and the result are in host memory.
  NeighborResult vote(std::span<const int64_t> neighbors, std::span<const double> distances, int64_t length,
                      const SearchOptions& options) const;

  /// The labels, in ascending order.
  const std::vector<int64_t>& classes() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace rankwise
