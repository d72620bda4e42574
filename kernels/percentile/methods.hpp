// NumPy's thirteen definitions of a percentile, with its positions. Both devices compile these formulas.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/runtime/portable.hpp"
#include "rankwise/types.hpp"

namespace rankwise::percentile {

using Method = PercentileMethod;

/// Between two sorted values, `weight` of the way from the one to the other.
struct Position {
  int64_t below = 0;
  int64_t above = 0;
  double weight = 0;
};

/// Where the percentile lies among `count` sorted values, before it is kept within them.
RANKWISE_PORTABLE inline double virtual_index(Method method, double quantile, double count) {
  const auto plotting = [&](double alpha, double beta) {
    return count * quantile + (alpha + quantile * (1 - alpha - beta)) - 1;
  };
  const double cumulative = count * quantile - 1;
  const double linear = (count - 1) * quantile;
  switch (method) {
    case Method::inverted_cdf: return ceil(cumulative);
    case Method::averaged_inverted_cdf:
      return cumulative == floor(cumulative) ? cumulative + 0.5 : ceil(cumulative);
    case Method::closest_observation: {
      const double index = cumulative - 0.5;
      return index == floor(index) && fmod(index, 2.0) != 0 ? index : floor(index) + 1;
    }
    case Method::interpolated_inverted_cdf: return plotting(0, 1);
    case Method::hazen: return plotting(0.5, 0.5);
    case Method::weibull: return plotting(0, 0);
    case Method::median_unbiased: return plotting(1 / 3.0, 1 / 3.0);
    case Method::normal_unbiased: return plotting(3 / 8.0, 3 / 8.0);
    case Method::lower: return floor(linear);
    case Method::higher: return ceil(linear);
    case Method::midpoint: return 0.5 * (floor(linear) + ceil(linear));
    case Method::nearest: return rint(linear);
    default: return linear;
  }
}

/// `quantile` is from 0 to 1. Without values, both ends are -1.
RANKWISE_PORTABLE inline Position position_of(Method method, double quantile, int64_t count) {
  const double index = virtual_index(method, quantile, static_cast<double>(count));
  if (count == 0 || index >= static_cast<double>(count - 1)) return {count - 1, count - 1, 0};
  if (index <= 0) return {};
  const auto below = static_cast<int64_t>(index);
  const double weight = index - floor(index);
  return {below, weight == 0 ? below : below + 1, weight};
}

/// As NumPy interpolates, but infinite only if an end is.
RANKWISE_PORTABLE inline double interpolate(double low, double high, double weight) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (weight == 0 || low == high) return low;
  if (low == -infinity) return high == infinity ? std::numeric_limits<double>::quiet_NaN() : low;
  if (high == infinity) return high;
  const double scale = high - low == infinity ? 2 : 1;
  const double from = low / scale;
  const double to = high / scale;
  return scale * (weight < 0.5 ? from + (to - from) * weight : to - (to - from) * (1 - weight));
}

}  // namespace rankwise::percentile
