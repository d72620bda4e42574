// Element types, and the choices that options offer.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>

#define RANKWISE_API __attribute__((visibility("default")))

namespace rankwise {

/// Integers of 1, 2, 4 or 8 bytes, and floats of 2, 4 or 8. `type_of<float>` is one.
struct ElementType {
  enum class Kind { signed_integer, unsigned_integer, real };

  Kind kind = Kind::real;
  int64_t bytes = 8;

  bool is_integer() const { return kind != Kind::real; }
  bool operator==(const ElementType&) const = default;

  /// As NumPy calls it.
  std::string name() const {
    const char* family = kind == Kind::real ? "float" : kind == Kind::signed_integer ? "int" : "uint";
    return family + std::to_string(8 * bytes);
  }
};

template <class T>
inline constexpr ElementType type_of{std::is_floating_point_v<T> ? ElementType::Kind::real
                                     : std::is_signed_v<T>       ? ElementType::Kind::signed_integer
                                                                 : ElementType::Kind::unsigned_integer,
                                     sizeof(T)};

/// How stored numbers become values, as by the CF conventions.
struct Packing {
  double scale = 1;
  double offset = -0.0;  // which changes no value, not even -0

  constexpr double unpack(double stored) const { return stored * scale + offset; }
};

enum class Location { host, gpu };

enum class DeviceChoice { automatic, gpu, cpu };
enum class CommChoice { automatic, nccl, mpi };

/// As in numpy.percentile.
enum class PercentileMethod {
  inverted_cdf,
  averaged_inverted_cdf,
  closest_observation,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  linear,
  median_unbiased,
  normal_unbiased,
  lower,
  higher,
  midpoint,
  nearest
};

/// What a missing value does to the percentiles of its column.
enum class Nan { skip, propagate, error };

enum class Statistic { count, min, max, argmin, argmax, sum, mean, var, std, distinct };

enum class Comparison { less, less_equal, greater, greater_equal, equal, not_equal };

/// Monday is day 0 of the week. A date is a number such as 20200229, and a season is its place in
/// `season_names`. In a `season_year`, December counts to the next year.
enum class CalendarPart { year, month, day, hour, dayofyear, dayofweek, date, season, season_year };

/// A part of times that are int64, and count from 1970-01-01 in the proleptic Gregorian calendar.
struct CalendarKey {
  CalendarPart part = CalendarPart::year;
  int64_t ticks_per_day = 86'400;
};

/// Those of the CF conventions. The standard one is Julian before October 1582.
enum class Calendar { standard, proleptic_gregorian, julian, noleap, all_leap, days_360 };

/// The standard and Julian calendars have no year 0.
struct Date {
  int64_t year = 1;
  int64_t month = 1;
  int64_t day = 1;

  auto operator<=>(const Date&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// With both ends. Those need not exist, so every year ends by its 31 December.
struct Period {
  std::optional<Date> first = {};
  std::optional<Date> last = {};

  bool contains(Date date) const { return date >= first.value_or(date) && date <= last.value_or(date); }
};

/// The last takes a latitude and a longitude in degrees, and gives kilometres.
enum class DistanceMetric { euclidean, sqeuclidean, manhattan, chebyshev, cosine, dot, haversine };
/// A column less its mean and over its deviation, or less its minimum and over its range.
enum class Scaling { none, standard, minmax };
/// How much a neighbour counts in a prediction: 1, or 1 / distance.
enum class NeighborWeights { uniform, distance };

enum class TreeAlgorithm { cart, id3 };
/// The last is that of a regression.
enum class TreeCriterion { gini, entropy, gain_ratio, squared_error };

/// A tree has under 2^31 rows, so these fields suffice, and a large forest takes half the memory.
struct TreeNode {
  /// In CART, numbers up to this go left, or else this category does. NaN stands for all that are not
  /// missing.
  double threshold = std::numeric_limits<double>::quiet_NaN();
  int32_t feature = -1;  ///< None for a leaf.
  int32_t missing = -1;  ///< The child that takes missing values. In ID3 it is the last, or none.
  /// Its children, or the outcomes of a leaf.
  uint32_t first = 0;
  uint32_t count = 0;

  constexpr bool is_leaf() const { return feature < 0; }
  constexpr int64_t children() const { return is_leaf() ? 0 : count; }
};

/// Of the training rows in a node: one of their classes by its number, or else the mean of their targets.
struct TreeOutcome {
  double value = 0;
  double weight = 0;
};

enum class PathMethod { automatic, dense, sparse };

}  // namespace rankwise
