// Filters, calendar keys, several keys and the statistics that need more than a sum, against plain loops.
#include <chrono>
#include <cmath>
#include <set>

#include "tests/src/library_support.hpp"

namespace rankwise::testing {
namespace {

TEST_P(LibraryOnRanks, SpreadAndMembersOfFilteredGroups) {
  constexpr int64_t count = 6000;
  constexpr int64_t offset = int64_t{1} << 61;
  const auto small = Rows<int64_t>::random(count, 2, 40);
  const auto keys = Rows<int8_t>::random(count, 1, 5, 1);
  const auto tested = Rows<float>::random(count, 1, 10, 2);
  Rows<int64_t> values = small;
  for (int64_t& value : values.cells) value += offset;

  std::map<std::pair<int8_t, int64_t>, std::vector<double>> members;
  for (int64_t cell = 0; cell < 2 * count; ++cell) {
    if (tested.cells[cell / 2] > 3 && small.cells[cell] != 7)
      members[{keys.cells[cell / 2], cell % 2}].push_back(static_cast<double>(small.cells[cell]));
  }
  std::vector<double> variances;
  std::vector<int64_t> distinct;
  for (const auto& [cell, own] : members) {
    const auto size = static_cast<double>(own.size());
    double sum = 0;
    double squares = 0;
    for (const double value : own) std::tie(sum, squares) = std::pair(sum + value, squares + value * value);
    variances.push_back((size * squares - sum * sum) / (size * (size - 1)));
    distinct.push_back(std::ssize(std::set(own.begin(), own.end())));
  }
  for_each_way([&] {
    const GroupOptions asked{.stats = {Statistic::distinct, Statistic::var},
                             .percents = {0},
                             .filter = {.where = {{give(tested, true), Comparison::greater, 3}},
                                        .mask = {{give(values), Comparison::not_equal, offset + 7}}}};
    const GroupResult found = group_by(library(), give(values), {give(keys, true)}, asked);
    EXPECT_EQ(found.keys[0].to_vector<int8_t>(), (std::vector<int8_t>{0, 1, 2, 3, 4}));
    EXPECT_EQ(found.stats.at(Statistic::var).to_vector<double>(), variances);
    EXPECT_EQ(found.stats.at(Statistic::distinct).to_vector<int64_t>(), distinct);
    EXPECT_EQ(found.percentiles.to_vector<double>(), std::vector<double>(10, offset));
    EXPECT_EQ(found.rows_without_key,
              std::ranges::count_if(tested.cells, [](float each) { return each <= 3; }));
  });
}

TEST_P(LibraryOnRanks, WithoutKeysAllRowsAreOneGroup) {
  const Rows<int16_t> values{5, 2, {1, -9, 2, -9, 3, -9, 4, 5, 6, 7}};
  const Rows<double> tested{5, 1, {1, 1, std::nan(""), 1, 0}};
  for_each_way([&] {
    const Filter filter{.where = {{give(tested, true), Comparison::not_equal, 0}},
                        .mask = {{give(values), Comparison::greater_equal, 0.5}}};
    const GroupResult found =
        group_by(library(), give(values), {},
                 {.stats = {Statistic::count, Statistic::max}, .min_count = 2, .filter = filter});
    EXPECT_EQ(found.stats.at(Statistic::count).shape(), Shape{2});
    EXPECT_EQ(found.stats.at(Statistic::count).to_vector<int64_t>(), (std::vector<int64_t>{3, 1}));
    EXPECT_EQ(found.stats.at(Statistic::max).to_vector<int64_t>(),
              (std::vector<int64_t>{4, std::numeric_limits<int64_t>::min()}));

    // Rows that are left out are not missing.
    const PercentileResult medians =
        percentiles(library(), give(values), {.percents = {50}, .nan = Nan::error, .filter = {filter.where}});
    EXPECT_EQ(medians.percentiles.to_vector<double>(), (std::vector<double>{2, -9}));
    EXPECT_EQ(medians.rows_without_key, 2);
  });
}

TEST_P(LibraryOnRanks, CalendarKeysAreThoseOfChrono) {
  namespace chrono = std::chrono;
  constexpr int64_t count = 4000;
  Rows<int64_t> minutes{count, 1};
  std::map<std::array<int64_t, 4>, int64_t> expected;
  for (int64_t row = 0; row < count; ++row) {
    const chrono::sys_time<chrono::minutes> time(
        chrono::minutes(minutes.cells[row] = (row - 3000) * 110'003));
    const chrono::sys_days day = chrono::floor<chrono::days>(time);
    const chrono::year_month_day date(day);
    const int64_t number =
        int64_t{int{date.year()}} * 10000 + int64_t{unsigned{date.month()}} * 100 + unsigned{date.day()};
    ++expected[{number, (day - chrono::sys_days(date.year() / 1 / 1)).count() + 1,
                chrono::weekday(day).iso_encoding() - 1, chrono::floor<chrono::hours>(time - day).count()}];
  }
  for_each_way([&] {
    using enum CalendarPart;
    const Input times = give(minutes, true);
    const GroupResult found = group_by(
        library(), times, {times, times, times, times},
        {.calendar = {{0, {date, 1440}}, {1, {dayofyear, 1440}}, {2, {dayofweek, 1440}}, {3, {hour, 1440}}}});
    for (size_t key = 0; key < found.keys.size(); ++key) {
      std::vector<int64_t> parts;
      parts.reserve(expected.size());
      for (const auto& entry : expected) parts.push_back(entry.first.at(key));
      EXPECT_EQ(found.keys[key].to_vector<int64_t>(), parts);
    }
  });
}

TEST_P(LibraryOnRanks, KeysWhoseCombinationsPass64Bits) {
  constexpr int64_t count = 3000;
  std::vector<Rows<uint64_t>> keys;
  std::set<std::vector<uint64_t>> expected;
  for (int seed = 0; seed < 7; ++seed) {
    for (uint64_t& key : keys.emplace_back(Rows<uint64_t>::random(count, 1, 2000, seed)).cells)
      key *= 0x9E3779B97F4A7C15;
  }
  for (int64_t row = 0; row < count; ++row) {
    std::vector<uint64_t> all(keys.size());
    std::ranges::transform(keys, all.begin(), [&](const auto& key) { return key.cells[row]; });
    expected.insert(all);
  }
  std::vector<Input> by;
  by.reserve(keys.size());
  for (const auto& key : keys) by.push_back(give(key, true));
  const GroupResult found = group_by(library(), by.front(), by);
  for (size_t key = 0; key < keys.size(); ++key) {
    std::vector<uint64_t> column;
    column.reserve(expected.size());
    for (const auto& all : expected) column.push_back(all[key]);
    EXPECT_EQ(found.keys[key].to_vector<uint64_t>(), column);
  }
}

}  // namespace
}  // namespace rankwise::testing
