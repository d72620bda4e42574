// One rank's search of some rows for the neighbours of some queries.
#pragma once

#include <array>

#include "kernels/knn/pairs.hpp"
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
  /// If there is one, it takes the rows, and the lists have no places.
  Gathering gathering = {};
  /// The filter may be given only some of the queries, which it then counts as they stand here.
  Span<const int64_t> chosen = {};
  /// It may pass over the rows that are marked here.
  const uint8_t* is_surplus = nullptr;

  constexpr int64_t k() const { return best.columns(); }
  constexpr int64_t width() const { return data.width; }
  constexpr int64_t count() const { return chosen.size() > 0 ? chosen.size() : queries.rows(); }
  constexpr int64_t place(int64_t index) const { return chosen.size() > 0 ? chosen.address()[index] : index; }
  constexpr const double* query(int64_t index) const { return queries.address() + place(index) * width(); }
  constexpr Neighbour* list(int64_t index) const { return best.address() + place(index) * k(); }
  /// No farther row is wanted.
  constexpr double reach(int64_t index) const {
    return gathering ? gathering.band.before.distance : list(index)[k() - 1].distance;
  }
  constexpr bool needs(int64_t row) const { return is_surplus == nullptr || is_surplus[row] == 0; }

  RANKWISE_PORTABLE bool allows(double coordinate) const { return fabs(coordinate) <= largest; }

  Search of_rows(Range part) const {
    Search some = *this;
    some.data = data.slice(part);
    some.first_row += part.begin;
    some.has_limits = has_limits || part.begin > 0;
    if (is_surplus != nullptr) some.is_surplus += part.begin;
    return some;
  }
  Search of_queries(Range part) const {
    Search some = *this;
    if (chosen.size() > 0) {
      some.chosen = chosen.slice(part);
    } else {
      some.queries = queries.slice(part);
      some.best = best.slice(part);
      some.gathering.first_query += part.begin;
      if (gathering) some.gathering.counts += part.begin;
    }
    return some;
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
      using Real = std::conditional_t<sizeof *coordinates == 8, double, float>;
      const auto most = static_cast<Real>(fmin(largest, double{std::numeric_limits<Real>::max()}));
      int flaws = 0;
      for (int64_t axis = 0; axis < width(); ++axis)
        flaws |= std::fabs(static_cast<Real>(coordinates[axis])) <= most ? 0 : 1;
      return flaws == 0;
    });
    if (!is_sound) errors->data.note(first_row + row);
  }
};

/// All give the same lists.
enum class Method {
  scan,    ///< Measures every pair.
  tree,    ///< Passes over the boxes of a k-d tree that are too far.
  filter,  ///< Passes over the rows that rounded coordinates prove too far.
  sort     ///< Measures every pair and sorts them, for long lists of few queries or of most rows.
};
inline constexpr std::array method_names{"scan", "tree", "filter", "sort"};

struct SearchShape {
  Metric metric;
  int64_t width;
  int64_t k;
  int64_t rows = std::numeric_limits<int64_t>::max();
};

/// Whether the method can do such a search at all.
bool suits(Method method, SearchShape shape);

/// What the method needs to get on at all. With more it takes more rows and queries at once.
int64_t least_workspace(Method method, SearchShape shape);

/// What it can use well for so many queries, if that is more than the size of the rows suggests.
int64_t workspace_for_long_lists(SearchShape shape, int64_t queries);

/// The fastest that suits, and that fits `workspace` if any does.
Method choose_method(SearchShape shape, int64_t queries, int64_t workspace);

/// Takes at most `workspace` bytes of the device, and may return with work queued.
void run_search(Device& device, Method method, const Search& search, int64_t workspace);

}  // namespace rankwise::knn
