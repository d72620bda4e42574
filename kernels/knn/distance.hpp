// The float64 formulas that decide every neighbour, on both devices and by every method.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/knn/globe.hpp"

namespace rankwise::knn {

/// Euclidean neighbours, and those on the globe, are found by `squares`.
enum class Metric { squares, manhattan, chebyshev, cosine, dot };

/// From the distance that orders neighbours to the one that is reported. It never falls.
enum class Reading { as_it_is, root, arc };

RANKWISE_PORTABLE inline double reported(Reading reading, double distance) {
  return reading == Reading::root  ? sqrt(distance)
         : reading == Reading::arc ? kilometres_of(distance)
                                   : distance;
}

template <Metric M>
struct MetricTag {};

/// Returns `body(MetricTag<metric>{})`.
template <class Body>
constexpr auto with_metric(Metric metric, Body body) {
  switch (metric) {
    case Metric::squares: return body(MetricTag<Metric::squares>{});
    case Metric::manhattan: return body(MetricTag<Metric::manhattan>{});
    case Metric::chebyshev: return body(MetricTag<Metric::chebyshev>{});
    case Metric::cosine: return body(MetricTag<Metric::cosine>{});
    default: return body(MetricTag<Metric::dot>{});
  }
}

/// Between coordinates of up to this size no distance overflows.
inline double largest_coordinate(Metric metric, int64_t width) {
  constexpr double most = std::numeric_limits<double>::max();
  if (metric == Metric::chebyshev) return most / 2;
  const double per_term = most * (1 - 0x1p-20) / static_cast<double>(width);
  if (metric == Metric::manhattan) return per_term / 2;
  return std::sqrt(per_term) / (metric == Metric::squares ? 2 : 1);
}

/// The term of coordinate j is added to lane j mod 8, and the lanes are then added pairwise, neighbours
/// first.
inline constexpr int sum_lanes = 8;

/// What one lane has added up. Only the cosine needs the squares.
template <Metric M>
struct Terms {
  double sum = 0;
  double query_squares = 0;
  double row_squares = 0;

  RANKWISE_PORTABLE void add(double query, double row) {
    const double gap = query - row;
    if constexpr (M == Metric::squares) merge({gap * gap});
    if constexpr (M == Metric::manhattan || M == Metric::chebyshev) merge({fabs(gap)});
    if constexpr (M == Metric::cosine) merge({query * row, query * query, row * row});
    if constexpr (M == Metric::dot) merge({query * row});
  }

  RANKWISE_PORTABLE void merge(const Terms& other) {
    sum = M != Metric::chebyshev ? sum + other.sum : other.sum > sum ? other.sum : sum;
    if constexpr (M == Metric::cosine) {
      query_squares += other.query_squares;
      row_squares += other.row_squares;
    }
  }

  RANKWISE_PORTABLE double distance() const {
    if constexpr (M != Metric::cosine) return M == Metric::dot ? 0 - sum : sum;
    if (query_squares == 0 || row_squares == 0) return 1;
    const double product = query_squares * row_squares;
    const bool is_in_range = product >= std::numeric_limits<double>::min() && product < HUGE_VAL;
    const double distance = 1 - sum / (is_in_range ? sqrt(product) : sqrt(query_squares) * sqrt(row_squares));
    return distance < 0 ? 0 : distance > 2 ? 2 : distance;
  }
};

/// `row(j)` is a coordinate. Fewer `Lanes` give the same bits, and will do if `width` is no larger.
template <Metric M, int Lanes = sum_lanes, class Row>
constexpr double distance_between(const double* query, Row row, int64_t width) {
  Terms<M> lanes[Lanes];
  int64_t first = 0;
  for (; Lanes == sum_lanes && first + Lanes < width; first += Lanes) {
    for (int lane = 0; lane < Lanes; ++lane) lanes[lane].add(query[first + lane], row(first + lane));
  }
  for (int lane = 0; lane < Lanes; ++lane) {
    if (first + lane < width) lanes[lane].add(query[first + lane], row(first + lane));
  }
  for (int lane = 0; lane + 1 < Lanes; lane += 2) lanes[lane].merge(lanes[lane + 1]);
  for (int lane = 0; lane + 2 < Lanes; lane += 4) lanes[lane].merge(lanes[lane + 2]);
  if constexpr (Lanes > 4) lanes[0].merge(lanes[4]);
  return lanes[0].distance();
}

struct alignas(16) Neighbour {
  double distance;
  int64_t row;

  /// Fills the places of a list that no row has taken yet.
  static constexpr Neighbour nobody() { return {HUGE_VAL, std::numeric_limits<int64_t>::max()}; }

  constexpr bool operator<(const Neighbour& other) const {
    return distance < other.distance || (distance == other.distance && row < other.row);
  }
};

}  // namespace rankwise::knn
