// Space, cut into a region for each rank: where a point belongs, and which other regions a query must visit.
#pragma once

#include "kernels/knn/ordering.hpp"
#include "kernels/knn/search.hpp"

namespace rankwise::knn {

/// A place along an axis. The hash of a row's number shares out the points that lie exactly on a border.
struct Position {
  double coordinate;
  uint64_t hash;

  constexpr bool operator<(const Position& other) const {
    return coordinate < other.coordinate || (coordinate == other.coordinate && hash < other.hash);
  }
};

/// Points before it belong to the lower half of some regions.
struct Border {
  int64_t axis;
  Position position;
};

/// In device memory. The regions from b up to e are halved at m = (b + e) / 2, by the border m - 1.
struct Regions {
  int count;
  const Border* borders;
  const double* boxes;  ///< [region][low, high][axis]
  double largest;       ///< A flawed coordinate counts as 0, as it does in the sample.
};

/// Widens a row from each of as many even stretches as `sample` has rows. Flawed coordinates become 0.
void sample_points(Stream& stream, Points points, double largest, Matrix<double> sample);

/// Lists the points by their regions in `order`, and returns where each region's are.
std::vector<Range> sort_by_region(Device& device, const Regions& regions, Points points, int64_t first_row,
                                  Ordering& order);

/// Copies the points in that order. `numbers` may be null, and otherwise gets their numbers.
void gather_points(Stream& stream, Points points, const Ordering& order, std::byte* to, int64_t first_row,
                   int64_t* numbers);

/// A query visits each other region that could have a row as near as the last of its list.
struct Visits {
  Search home;
  Regions regions;
  int own_region;
};

/// Adds to `counts[region]`.
void count_visits(Stream& stream, const Visits& visits, int64_t* counts);

/// `next[region]` starts as the place of the region's first visit. A visit's row of `visitors` gets the
/// query, and `limits` the distance of its last neighbour. `lists` says which query it is.
void list_visits(Stream& stream, const Visits& visits, int64_t* next, Matrix<double> visitors, double* limits,
                 int64_t* lists);

/// List `lists[i]` of `best` keeps the nearest of its own and of row i of `found`. None is named twice.
void merge_visits(Stream& stream, Matrix<Neighbour> best, const int64_t* lists, Matrix<Neighbour> found);

}  // namespace rankwise::knn
