// Which days pass their thresholds, and how many of those lie in long runs.
//
// A bootstrap has a trial for each other year that can replace one of the base. That changes only a few of a
// pool's values, so the trial's percentile lies within a band around the pool's own. A value outside the band
// is decided for all trials at once, and for the rest the band gives each trial's threshold without a sort.
#pragma once

#include "kernels/percentile/select.hpp"

namespace rankwise::climate {

/// What is known of a value: a bit for each trial of a round in which it passes, and these two.
using Marks = uint32_t;
inline constexpr int trials_at_once = 30;
inline constexpr Marks has_threshold = Marks{1} << 30;
inline constexpr Marks is_undecided = Marks{1} << 31;

/// A pool has at most so many days of one year.
inline constexpr int64_t most_swapped = 63;
inline constexpr int64_t dates_of_year = int64_t{12} * 31;

struct Day {
  int64_t row = 0;
  int32_t of_year = 0;
  int32_t replaced = -1;  ///< The year of the base whose trials judge it, if any.
};

/// Days that follow one another in one group and year. A run that crosses its ends is judged by its own
/// trials, so some days stand in two spells.
struct Spell {
  Range days;
  Range counted;  ///< Among those.
  int64_t group = 0;
};

struct Bootstrap {
  Matrix<const int64_t> rows{nullptr, 0, 0};  ///< [year][date of the year]. Negative where there is none.
  Span<const int64_t> starts = {};            ///< Among `dates`, for each year and each pool, and the end.
  Span<const int32_t> dates = {};             ///< Those of the year that are in the pool.
  int64_t swapped = 0;                        ///< The most of those.
  Range days = {};                            ///< Those that trials judge.
  percentile::Targets targets = {};           ///< Of the kind `around`.
  percentile::Selection bands = {{nullptr, 0, 0}, {}};  ///< Of each pool of each column.

  static constexpr int64_t band_width(int64_t swapped) { return 2 * swapped + 4; }
};

struct Judging {
  Columns values;
  Packing packing;
  Span<const Day> days;
  Matrix<double> thresholds;  ///< [day of the year][column], as are the next two.
  Matrix<double> lowest;      ///< That any trial can have.
  Matrix<double> highest;
  bool is_below = false;
  Bootstrap bootstrap = {};
};

void find_bounds(Stream& stream, const Judging& judging);

/// Fills `marks`, [day][column], for the trials of some `years`. A year has no trial with itself, and days
/// outside the base none with year 0.
void judge_days(Stream& stream, const Judging& judging, Range years, Matrix<Marks> marks);

/// [group][column].
struct Tallies {
  Matrix<int64_t> passes;  ///< Of all trials together.
  Matrix<int64_t> counts;
};

/// Adds the passes in runs of at least `min_run` days, and if it is the `first_round` the counts. Spoils
/// `marks`.
void tally_spells(Stream& stream, Span<const Spell> spells, int64_t min_run, bool first_round,
                  Matrix<Marks> marks, const Tallies& tallies);

/// The mean of the trials, and NaN for a column without thresholds.
void average_trials(Stream& stream, const Tallies& tallies, int64_t trials, Matrix<double> thresholds,
                    Matrix<double> days);

}  // namespace rankwise::climate
