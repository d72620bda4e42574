// Seeded numbers that depend only on their position, so any rank on any device makes the same ones.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// The output function of the SplitMix64 generator.
constexpr uint64_t mix_bits(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

constexpr uint64_t random_bits(uint64_t seed, int64_t position) {
  return mix_bits(mix_bits(seed) + 0x9e3779b97f4a7c15 * static_cast<uint64_t>(position + 1));
}

/// An endless sequence of integers, uniform in [lowest, highest].
struct UniformIntegers {
  uint64_t seed = 0;
  int32_t lowest = 0;
  int32_t highest = 0;

  constexpr int32_t operator()(int64_t position) const {
    const uint64_t bits = random_bits(seed, position);
    const auto choices = static_cast<uint64_t>(int64_t{highest} - lowest + 1);
    return static_cast<int32_t>(lowest + static_cast<int64_t>((uint128{bits} * choices) >> 64));
  }
};

/// Fills `rows`, in C order, with the numbers from `first_position` on.
void fill_uniform(Stream& stream, Matrix<int32_t> rows, UniformIntegers numbers, int64_t first_position);

/// The standard normal quantile of `p`, within 5e-4, by formula 26.2.23 of Abramowitz and Stegun. It takes
/// its logarithm from a series, since the libraries of the two devices round theirs differently.
RANKWISE_PORTABLE inline double normal_quantile(double p) {
  int exponent = 0;
  const double mantissa = frexp(p < 0.5 ? p : 1 - p, &exponent);
  const double z = (mantissa - 1) / (mantissa + 1);
  const double y = z * z;
  const double log =
      0.6931471805599453 * exponent + 2 * z * (1 + y * (1.0 / 3 + y * (0.2 + y * (1.0 / 7 + y / 9))));
  const double t = sqrt(-2 * log);
  const double size =
      t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
  return p < 0.5 ? -size : size;
}

/// Standard normal values, or ways in which real data is less kind.
enum class Flavour { normal, sorted, trending, zeros, kelvin, missing, duplicates };

/// With `Flavour::duplicates`, the row of which this one is a copy. Each has about a hundred.
constexpr int64_t original_row(uint64_t seed, int64_t row, int64_t rows) {
  return static_cast<int64_t>(random_bits(seed + 1, row) % ceil_div(rows, 100));
}

/// A matrix of seeded floats.
struct RandomFloats {
  uint64_t seed = 0;
  Flavour flavour = Flavour::normal;
  int64_t rows = 0;
  int64_t columns = 0;

  RANKWISE_PORTABLE float operator()(int64_t row, int64_t column) const {
    if (flavour == Flavour::duplicates) row = original_row(seed, row, rows);
    const uint64_t bits = random_bits(seed, row * columns + column);
    const double uniform = (static_cast<double>(bits >> 16) + 0.5) * 0x1p-48;
    const uint64_t tenth = (bits & 0xffff) * 10 >> 16;
    const double progress = (static_cast<double>(row) + uniform) / static_cast<double>(rows);
    const double normal =
        normal_quantile(flavour == Flavour::sorted ? std::min(progress, 1 - 0x1p-53) : uniform);
    switch (flavour) {
      case Flavour::trending: return static_cast<float>(normal + 20 * progress);
      case Flavour::zeros: return tenth < 6 ? 0 : static_cast<float>(normal * normal);
      case Flavour::kelvin: return static_cast<float>(288 + 8 * normal);
      case Flavour::missing:
        return tenth == 0 ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(normal);
      default: return static_cast<float>(normal);
    }
  }
};

/// Seeded points: each is one of some standard normal centres plus standard normal noise or, without
/// centres, uniform in the unit cube. Sorted points are in the order of their centres or first coordinates.
struct RandomPoints {
  uint64_t seed = 0;
  Flavour flavour = Flavour::normal;
  int64_t rows = 0;
  int64_t width = 0;
  int32_t centres = 0;
  bool are_others = false;  ///< Other points around the same centres.

  RANKWISE_PORTABLE float operator()(int64_t row, int64_t axis) const {
    const uint64_t own_seed = mix_bits(seed) + (are_others ? 1 : 2);
    if (flavour == Flavour::duplicates && !are_others) row = original_row(seed, row, rows);
    const uint64_t bits = random_bits(own_seed, row * width + axis);
    const double uniform = (static_cast<double>(bits >> 16) + 0.5) * 0x1p-48;
    const double progress = (static_cast<double>(row) + 0.5) / static_cast<double>(rows);
    const bool is_sorted = flavour == Flavour::sorted;
    double value = is_sorted && axis == 0 ? progress : uniform;
    if (centres > 0) {
      const int64_t centre = is_sorted ? static_cast<int64_t>(progress * centres)
                                       : UniformIntegers{~own_seed, 0, centres - 1}(row);
      value = RandomFloats{seed, Flavour::normal, centres, width}(centre, axis) + normal_quantile(uniform);
    }
    switch (flavour) {
      case Flavour::trending: return static_cast<float>(value + 20 * progress);
      case Flavour::zeros: return (bits & 0xffff) * 10 >> 16 < 6 ? 0 : static_cast<float>(value);
      case Flavour::kelvin: return static_cast<float>(288 + 8 * value);
      default: return static_cast<float>(value);
    }
  }
};

enum class KeyPattern { random, zipf, sorted };

/// Seeded keys from 0 up to `groups`.
struct RandomKeys {
  uint64_t seed = 0;
  KeyPattern pattern = KeyPattern::random;
  int64_t rows = 0;
  int32_t groups = 1;

  constexpr int32_t operator()(int64_t row) const {
    if (pattern == KeyPattern::sorted) return static_cast<int32_t>(row / ceil_div(rows, groups));
    if (pattern == KeyPattern::random) return UniformIntegers{~seed, 0, groups - 1}(row);
    // Every octave of ranks is equally likely, and a large prime scatters the ranks over the keys.
    uint64_t octaves = 1;
    while (groups >> octaves != 0) ++octaves;
    const uint64_t bits = random_bits(~seed, row);
    const uint64_t first = uint64_t{1} << ((bits >> 32) * octaves >> 32);
    return static_cast<int32_t>((first + (bits & (first - 1))) * 2'147'483'647 % groups);
  }
};

void fill_points(Stream& stream, Matrix<float> part, RandomPoints points, int64_t first_row);

void fill_keys(Stream& stream, Span<int32_t> part, RandomKeys keys, int64_t first_row);

/// Fills `part` with the values from (`first_row`, `first_column`) on.
void fill_floats(Stream& stream, Matrix<float> part, RandomFloats values, int64_t first_row,
                 int64_t first_column);

}  // namespace rankwise
