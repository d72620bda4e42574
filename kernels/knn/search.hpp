// One rank's search of some rows for the neighbours of some queries.
#pragma once

#include <array>

#include "kernels/knn/distance.hpp"
#include "kernels/primitives/atomics.hpp"
#include "kernels/primitives/points.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::knn {

/// The lowest row about which something was noted. All zeros is the start.
struct FirstRow {
  uint64_t inverted;

  RANKWISE_PORTABLE void note(int64_t row) {
    if (atomic_peek(inverted) < ~static_cast<uint64_t>(row))
      atomic_max(inverted, ~static_cast<uint64_t>(row));
  }
  explicit operator bool() const { return inverted != 0; }
  int64_t row() const { return static_cast<int64_t>(~inverted); }
};

/// A search that meets one of these still ends, and its lists mean nothing.
struct SearchErrors {
  FirstRow query;  ///< A coordinate is missing or too large.
  FirstRow data;
  FirstRow bound;  ///< The filter's bound did not hold, which is a fault of the program or the device.
};

struct Search {
  Metric metric;
  double largest;  ///< From `largest_coordinate`.
  Points data;
  /// The number of the first row of `data`. For the scan and the sort, those in `best` have lower ones.
  int64_t first_row;
  Matrix<const double> queries;
  Matrix<Neighbour> best;  ///< For each query the k nearest so far, in order. The search improves them.
  SearchErrors* errors;
  bool has_limits = false;  ///< A hint that the lists are likely to be full already.

  constexpr int64_t k() const { return best.columns(); }
  constexpr int64_t width() const { return data.width; }
  constexpr const double* query(int64_t index) const { return queries.address() + index * width(); }
  constexpr Neighbour* list(int64_t index) const { return best.address() + index * k(); }

  RANKWISE_PORTABLE bool allows(double coordinate) const { return fabs(coordinate) <= largest; }

  Search of_rows(Range part) const {
    return {metric,  largest, data.slice(part), first_row + part.begin,
            queries, best,    errors,           has_limits || part.begin > 0};
  }
  Search of_queries(Range part) const {
    return {metric, largest, data, first_row, queries.slice(part), best.slice(part), errors, has_limits};
  }

  /// Of a row of `data`, by one thread.
  constexpr Neighbour measure(int64_t query_index, int64_t row) const {
    const double distance = data.with_row(row, [&](const auto* coordinates) {
      return with_metric(metric, [&]<Metric M>(MetricTag<M>) {
        return distance_between<M>(
            query(query_index), [&](int64_t axis) -> double { return coordinates[axis]; }, width());
      });
    });
    return {distance, first_row + row};
  }

  /// Notes a row of `data` that has a flaw.
  RANKWISE_PORTABLE void inspect(int64_t row) const {
    const bool is_sound = data.with_row(row, [&](const auto* coordinates) {
      int64_t sound = 0;
      for (int64_t axis = 0; axis < width(); ++axis) sound += allows(coordinates[axis]) ? 1 : 0;
      return sound == width();
    });
    if (!is_sound) errors->data.note(first_row + row);
  }
};

/// All give the same lists.
enum class Method {
  scan,    ///< Measures every pair.
  tree,    ///< Passes over the boxes of a k-d tree that are too far.
  filter,  ///< Passes over the rows that rounded coordinates prove too far.
  sort     ///< Measures every pair and sorts them, for long lists.
};
inline constexpr std::array method_names{"scan", "tree", "filter", "sort"};

struct SearchShape {
  Metric metric;
  int64_t width;
  int64_t k;
};

/// Whether the method can do such a search at all.
bool suits(Method method, SearchShape shape);

/// What the method needs to get on at all. With more it takes more rows and queries at once.
int64_t least_workspace(Method method, SearchShape shape);

/// The fastest that suits, and that fits `workspace` if any does.
Method choose_method(SearchShape shape, int64_t queries, int64_t workspace);

/// Takes at most `workspace` bytes of the device, and may return with work queued.
void run_search(Device& device, Method method, const Search& search, int64_t workspace);

}  // namespace rankwise::knn
