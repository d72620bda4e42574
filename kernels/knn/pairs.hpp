// A search by radius gathers pairs of a query and a row, in no order, and sorts them afterwards.
#pragma once

#include "kernels/knn/distance.hpp"
#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::knn {

struct Pair {
  int64_t query;
  double distance;
  int64_t row;

  constexpr bool operator<(const Pair& other) const {
    return query != other.query ? query < other.query
                                : Neighbour{distance, row} < Neighbour{other.distance, other.row};
  }
};

/// The neighbours between two, which are left out.
struct Band {
  Neighbour after;
  Neighbour before;
};

struct Gathering {
  Band band;
  int64_t first_query;
  /// Query q is the row q + `own_rows`, and not its own neighbour, unless this is negative.
  int64_t own_rows;
  int64_t* counts;  ///< Are raised, for each query.
  Span<Pair> pairs;
  int64_t* gathered;  ///< Is raised by all pairs, of which those past the end of `pairs` are dropped.

  constexpr explicit operator bool() const { return counts != nullptr; }

  constexpr bool takes(int64_t query, const Neighbour& found) const {
    return found < band.before && band.after < found &&
           (own_rows < 0 || found.row != own_rows + first_query + query);
  }
  /// Returns the place of the first of so many pairs.
  RANKWISE_PORTABLE int64_t reserve(int64_t query, int64_t count) const {
    atomic_add(counts[query], count);
    return atomic_add(*gathered, count);
  }
  RANKWISE_PORTABLE void put(int64_t place, int64_t query, const Neighbour& found) const {
    if (place < pairs.size()) pairs.address()[place] = {first_query + query, found.distance, found.row};
  }
};

/// The most that `sort_pairs` takes of the device.
constexpr int64_t bytes_for_sorting(int64_t pairs) { return 4096 + pairs * int64_t{sizeof(Pair) + 1}; }

/// The pairs are all of `queries`.
void sort_pairs(Device& device, Span<Pair> pairs, Range queries);

/// Replaces each of `queries` by the number of sorted pairs that come before its own.
void find_pairs(Stream& stream, Span<Pair> pairs, Span<int64_t> queries);

void read_out_pairs(Stream& stream, Span<Pair> pairs, Reading reading, int64_t* neighbours,
                    double* distances);

}  // namespace rankwise::knn
