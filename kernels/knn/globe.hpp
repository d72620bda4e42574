// Places as unit vectors, whose chords are in the order of their distances on the globe. The functions of
// the two devices differ in their last bits, so these series stand in for them.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/runtime/portable.hpp"

namespace rankwise::knn {

inline constexpr double earth_radius_in_km = 6371.0088;

struct Direction {
  double cosine;
  double sine;
};

/// Whole quarters of a turn are taken off exactly, so -180 is 180, and a pole is one point.
RANKWISE_PORTABLE inline Direction direction_of(double degrees) {
  const double within_turn = fmod(degrees, 360.0);
  const double quarters = rint(within_turn / 90);
  const double angle = (within_turn - 90 * quarters) * (std::numbers::pi / 180);
  const double square = angle * angle;
  double cosine = 1;
  double sine = 1;
  for (int power = 18; power > 0; power -= 2) {
    cosine = 1 - cosine * square * (1.0 / (power * (power - 1)));
    sine = 1 - sine * square * (1.0 / (power * (power + 1)));
  }
  sine *= angle;
  switch (static_cast<int>(quarters) & 3) {
    case 0: return {cosine, sine};
    case 1: return {-sine, cosine};
    case 2: return {-cosine, -sine};
    default: return {sine, -cosine};
  }
}

/// No step falls as its input grows, so even with rounding a longer chord never gives a shorter arc.
RANKWISE_PORTABLE inline double kilometres_of(double squared_chord) {
  double square = fmin(squared_chord / 4, 1.0);  // Of the sine of half the arc.
  for (int halving = 0; halving < 3; ++halving) square /= 2 * (1 + sqrt(1 - square));
  double series = 1;
  for (int odd = 23; odd > 0; odd -= 2)
    series = 1 + series * square * (1.0 * odd * odd / ((odd + 1) * (odd + 2)));
  return 16 * earth_radius_in_km * sqrt(square) * series;
}

}  // namespace rankwise::knn
