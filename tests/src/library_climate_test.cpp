// Weights, windows and counts of days, against plain loops.
#include <numeric>

#include "tests/src/library_support.hpp"

namespace rankwise::testing {
namespace {

constexpr int64_t year_days = 360;

Rows<int64_t> days_from_1970(int64_t count) {
  Rows<int64_t> days{count, 1};
  std::iota(days.cells.begin(), days.cells.end(), 0);
  return days;
}

/// Sorted. The days of `year` are taken from `other`.
std::vector<double> pool_of_day(const Rows<int16_t>& values, int64_t column, int64_t day, int64_t year = 0,
                                int64_t other = 0) {
  std::vector<double> pool;
  for (int64_t centre = day; centre < values.count; centre += year_days) {
    for (int64_t row = std::max<int64_t>(centre - 2, 0); row <= centre + 2 && row < values.count; ++row)
      pool.push_back(values.at(row / year_days == year ? row + (other - year) * year_days : row, column));
  }
  std::ranges::sort(pool);
  return pool;
}

double upper_quartile(const std::vector<double>& pool) { return pool[(pool.size() - 1) * 3 / 4]; }

TEST_P(LibraryOnRanks, WeightedSumsAndMedians) {
  constexpr int64_t count = 5000;
  const auto values = Rows<float>::random(count, 3, 1000);
  const auto keys = Rows<int8_t>::random(count, 1, 4, 1);
  const auto weights = Rows<uint16_t>::random(count, 1, 9, 2);
  std::vector<double> means;
  std::vector<double> medians;
  for (int64_t cell = 0; cell < int64_t{4} * 3; ++cell) {
    std::vector<double> repeated;
    for (int64_t row = 0; row < count; ++row)
      repeated.insert(repeated.end(), keys.cells[row] == cell / 3 ? weights.cells[row] : 0,
                      values.at(row, cell % 3));
    std::ranges::sort(repeated);
    means.push_back(std::reduce(repeated.begin(), repeated.end()) / static_cast<double>(repeated.size()));
    medians.push_back(repeated[(repeated.size() - 1) / 2]);
  }
  for_each_way([&] {
    for (const int64_t memory : {1 << 17, 1 << 24}) {
      const GroupResult found =
          group_by(library(memory), give(values), {give(keys, true)},
                   {.stats = {Statistic::mean}, .percents = {50}, .weights = give(weights, true)});
      EXPECT_EQ(found.stats.at(Statistic::mean).to_vector<double>(), means);
      EXPECT_EQ(found.percentiles.to_vector<double>(), medians);
    }
  });
}

TEST_P(LibraryOnRanks, WindowsCrossTheEndsOfYears) {
  const auto values = Rows<int16_t>::random(4 * year_days, 7, 500);
  std::vector<double> expected(year_days * values.width);
  for (int64_t cell = 0; cell < std::ssize(expected); ++cell)
    expected[cell] = upper_quartile(pool_of_day(values, cell % values.width, cell / values.width));
  for_each_way([&] {
    const PercentileResult found = percentiles_by_day(
        library(), give(values), {give(days_from_1970(values.count), true), 1, Calendar::days_360}, 5,
        {{75}, PercentileMethod::lower});
    EXPECT_EQ(found.percentiles.to_vector<double>(), expected);
    EXPECT_EQ(found.keys[0].to_vector<int64_t>().back(), year_days);
  });
}

TEST_P(LibraryOnRanks, ABootstrapIsThatOfEveryPairOfYears) {
  constexpr int64_t years = 5;
  const auto values = Rows<int16_t>::random(years * year_days, 3, 40);
  std::vector<double> expected(years * values.width);
  for (int64_t cell = 0; cell < std::ssize(values.cells); ++cell) {
    const int64_t year = cell / values.width / year_days;
    for (int64_t other = 0; other < years; ++other) {
      const double threshold = upper_quartile(
          pool_of_day(values, cell % values.width, cell / values.width % year_days, year, other));
      expected[year * values.width + cell % values.width] +=
          other != year && values.cells[cell] > threshold ? 1.0 / (years - 1) : 0;
    }
  }
  for_each_way([&] {
    const ExceedResult found =
        exceed(library(), give(values), {give(days_from_1970(values.count), true), 1, Calendar::days_360},
               {.percent = 75,
                .base = {Date{1970}, Date{1974, 12, 31}},
                .method = PercentileMethod::lower,
                .bootstrap = true});
    EXPECT_EQ(found.days.to_vector<double>(), expected);
    EXPECT_EQ(found.count.to_vector<int64_t>(), std::vector<int64_t>(expected.size(), year_days));
    EXPECT_EQ(found.keys[0].to_vector<int64_t>(), (std::vector<int64_t>{1970, 1971, 1972, 1973, 1974}));
  });
}

}  // namespace
}  // namespace rankwise::testing
