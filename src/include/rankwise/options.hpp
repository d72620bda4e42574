// What can be asked of each job. The names are those of the command's options, with `_` for `-`.
#pragma once

#include <optional>
#include <vector>

#include "rankwise/types.hpp"

namespace rankwise {

struct PercentileOptions {
  std::vector<double> percents;  ///< From 0 to 100.
  PercentileMethod method = PercentileMethod::linear;
  Nan nan = Nan::skip;
};

struct SortOptions {
  bool descending = false;  ///< Missing values come last either way.
  bool indices = false;     ///< Whether to return the row that each value came from.
};

struct GroupOptions {
  std::vector<Statistic> stats = {Statistic::count, Statistic::min, Statistic::max};
};

struct IndexOptions {
  DistanceMetric metric = DistanceMetric::euclidean;
};

struct SearchOptions {
  int64_t k = 1;
};

struct TreeOptions {
  TreeAlgorithm algorithm = TreeAlgorithm::cart;
  std::optional<TreeCriterion> criterion = {};  ///< By default gini for CART, and entropy for ID3.
  std::optional<int64_t> max_depth = {};        ///< The root is at 0.
  int64_t min_samples_split = 2;
  int64_t min_samples_leaf = 1;
  std::vector<int64_t> categorical = {};  ///< Columns whose numbers are categories. In ID3 all are.
};

struct PredictOptions {
  bool probabilities = false;
};

struct PathOptions {
  PathMethod method = PathMethod::automatic;
  bool undirected = false;
  bool zero_edges = false;                           ///< Whether a 0 in a matrix is an edge.
  std::optional<std::vector<int64_t>> sources = {};  ///< By default all vertices.
  bool summary = false;                              ///< Whether to leave out the matrix.
  bool predecessors = false;
  std::optional<double> grid = {};  ///< Weights are rounded up to multiples of this.
};

}  // namespace rankwise
