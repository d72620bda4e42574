// Percentiles and sorting of columns in memory, against a stable sort of the values themselves.
#include <numeric>
#include <random>

#include "comm/partition.hpp"
#include "kernels/primitives/random.hpp"
#include "src/percentile/percentiles.hpp"
#include "src/percentile/sorting.hpp"
#include "tests/support/machines.hpp"

namespace rankwise::percentile {
namespace {

enum class Data { any_bits, few_values, ascending, one_value, clusters, spread, mostly_missing };
constexpr std::array all_data{Data::any_bits, Data::few_values, Data::ascending,     Data::one_value,
                              Data::clusters, Data::spread,     Data::mostly_missing};
constexpr uint64_t marker = 7;
constexpr int64_t ample_memory = int64_t{1} << 30;

/// An array [outer][rows][inner], the same on every rank. Signed integers have a marker.
template <class T>
class Sample {
 public:
  Sample(Data data, Shape shape) : along{std::move(shape), 1}, values_(volume(along.shape)) {
    std::mt19937_64 random(values_.size());
    for (size_t index = 0; index < values_.size(); ++index) {
      const uint64_t bits = random();
      switch (data) {
        case Data::any_bits: values_[index] = with_bits(bits); break;
        case Data::few_values:
          values_[index] = std::array{T{0}, static_cast<T>(-T{0}), T{5}, std::numeric_limits<T>::max(),
                                      std::numeric_limits<T>::lowest()}[bits % 5];
          break;
        case Data::ascending: values_[index] = static_cast<T>(index); break;
        case Data::one_value: values_[index] = std::numeric_limits<T>::max(); break;
        case Data::clusters:
          values_[index] = with_bits(random_bits(1, static_cast<int64_t>(bits % 3)) ^ (bits >> 50));
          break;
        case Data::spread:
          values_[index] =
              static_cast<T>(static_cast<int64_t>(bits % 30'011 + (bits >> 32) % 30'011) - 29'000);
          if (bits % 41 == 0) values_[index] = std::numeric_limits<T>::quiet_NaN();
          if (bits % 1999 == 0) values_[index] = std::numeric_limits<T>::infinity();
          break;
        default:
          values_[index] = bits % 100 == 0 ? with_bits(bits >> 8)
                                           : with_bits(std::is_integral_v<T> ? marker : ~uint64_t{0});
      }
    }
  }

  static KeyFormat format(bool descending = false) {
    return KeyFormat::of(type_of<T>, std::is_signed_v<T> ? std::optional(marker) : std::nullopt, descending);
  }
  static bool is_missing(T value) {
    return std::is_integral_v<T> ? std::is_signed_v<T> && value == marker : std::isnan(value);
  }

  int64_t offset(int64_t column, int64_t row, int64_t rows) const {
    return (column / along.shape[2] * rows + row) * along.shape[2] + column % along.shape[2];
  }
  T at(int64_t column, int64_t row) const { return values_[offset(column, row, along.rows())]; }

  std::vector<T> part(Range rows) const {
    std::vector<T> cells(along.columns() * rows.size());
    for (int64_t column = 0; column < along.columns(); ++column) {
      for (int64_t row = 0; row < rows.size(); ++row)
        cells[offset(column, row, rows.size())] = at(column, rows.begin + row);
    }
    return cells;
  }

  Columns held_in(const Buffer<T>& buffer, int64_t rows, bool descending = false) const {
    return {buffer.span().template as<std::byte>().address(), format(descending), along.shape[0], rows,
            along.shape[2]};
  }

  std::vector<int64_t> sorted_rows(int64_t column, bool descending = false) const {
    std::vector<std::pair<T, int64_t>> valid;
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < along.rows(); ++row) {
      if (!is_missing(at(column, row))) valid.emplace_back(at(column, row), row);
    }
    std::ranges::stable_sort(valid, [&](const auto& a, const auto& b) {
      return (descending ? std::strong_order(b.first, a.first) : std::strong_order(a.first, b.first)) ==
             std::strong_ordering::less;
    });
    rows.reserve(along.rows());
    for (const auto& each : valid) rows.push_back(each.second);
    for (int64_t row = 0; row < along.rows(); ++row) {
      if (is_missing(at(column, row))) rows.push_back(row);
    }
    return rows;
  }

  AxisLayout along;

 private:
  static T with_bits(uint64_t bits) {
    T value{};
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  std::vector<T> values_;
};

struct Setting {
  bool is_spread = false;
  int64_t percents = 5;
  int64_t spare_memory = ample_memory;
};

class Columnwise : public testing::MachineTest {
 protected:
  static Range own_rows(int64_t rows, bool is_spread) {
    return is_spread ? Partition(rows, context().world.size()).share(context().world.rank()) : Range{0, rows};
  }

  template <class T>
  static void check_percentiles(const Sample<T>& sample, Setting setting) {
    const int64_t columns = sample.along.columns();
    const Range rows = own_rows(sample.along.rows(), setting.is_spread);
    const Buffer<T> input(context().device, sample.part(rows));
    PercentileOptions options{{}, Method::higher};
    for (int64_t index = 0; index < setting.percents; ++index)
      options.percents.push_back(100 * static_cast<double>(index) /
                                 static_cast<double>(setting.percents - 1));

    Device device(context().stream().make_urgent_stream(),
                  setting.spare_memory + (columns + 1) * (search_bytes_per_column + 32 * setting.percents));
    device.stream().wait_for(context().stream());
    const Percentiles percentiles({context().world, device, context().transport, context().logger}, options,
                                  {}, columns);
    const auto answer =
        percentiles.of(LocalColumns::in_memory(sample.held_in(input, rows.size()), setting.is_spread));
    const auto found = device.stream().download(Span(answer.values.address(), columns * setting.percents));
    const auto counts = device.stream().download(answer.counts);

    int64_t wrong = 0;
    for (int64_t column = 0; column < columns; ++column) {
      const std::vector<int64_t> order = sample.sorted_rows(column);
      const int64_t valid = std::ranges::count_if(
          order, [&](int64_t row) { return !sample.is_missing(sample.at(column, row)); });
      wrong += counts[column] != valid ? 1 : 0;
      for (int64_t index = 0; index < setting.percents; ++index) {
        const double place = std::ceil(static_cast<double>(valid - 1) * (options.percents[index] / 100));
        const double expected =
            valid == 0 ? std::nan("")
                       : static_cast<double>(sample.at(column, order[static_cast<size_t>(place)]));
        wrong += std::strong_order(found[index * columns + column], expected) != std::strong_ordering::equal
                     ? 1
                     : 0;
      }
    }
    EXPECT_EQ(wrong, 0);
  }

  template <class T>
  static void check_sort(const Sample<T>& sample, bool is_spread, bool descending, bool with_indices) {
    constexpr int64_t first_index = int64_t{1} << 33;
    const Range rows = own_rows(sample.along.rows(), is_spread);
    const Buffer<T> values(context().device, sample.part(rows));
    const Buffer<int64_t> indices(context().device, values.span().size());
    const SlabPlan plan{is_spread, {{}}, ceil_div(sample.along.columns(), 2), rows, {rows}};
    const Columns columns = sample.held_in(values, rows.size(), descending);
    const Sorter sorter(context(), plan, sample.along.rows(), columns.format.key_type(),
                        with_indices ? std::optional(first_index) : std::nullopt);
    sorter.sort(columns, columns.address, indices.span().as<std::byte>().address());
    const std::vector<T> sorted = context().stream().download(values.span());
    const auto origins = with_indices ? context().stream().download(indices.span()) : std::vector<int64_t>();

    int64_t wrong = 0;
    for (int64_t column = 0; column < sample.along.columns(); ++column) {
      const std::vector<int64_t> order = sample.sorted_rows(column, descending);
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const int64_t at = sample.offset(column, row - rows.begin, rows.size());
        const T expected = sample.at(column, order[row]);
        const bool agrees = sample.is_missing(expected)
                                ? sample.is_missing(sorted[at])
                                : std::strong_order(sorted[at], expected) == std::strong_ordering::equal;
        wrong += !agrees || (with_indices && origins[at] != first_index + order[row]) ? 1 : 0;
      }
    }
    EXPECT_EQ(wrong, 0);
  }

  /// Calls `check(sample)` for each kind of data, in types of each width. Large shapes take the types in
  /// turn.
  template <class Check>
  static void for_each_sample(const std::vector<Shape>& shapes, Check check) {
    using Types = TypeSet<float, double, uint8_t, int16_t, uint32_t, int64_t, uint64_t>;
    size_t turn = 0;
    for (const Shape& shape : shapes) {
      for (const Data data : all_data) {
        for (int times = volume(shape) > 50'000 ? 1 : 7; times > 0; --times) {
          Types::visit(Types::members[turn++ % Types::members.size()], [&]<class T>(T) {
            SCOPED_TRACE(fmt::format("{} x {} x {} of {}, data {}", shape[0], shape[1], shape[2],
                                     type_of<T>.name(), static_cast<int>(data)));
            check(Sample<T>(data, shape));
          });
        }
      }
      ++turn;  // There are as many kinds as types.
    }
  }
};

using ColumnsOnRanks = Columnwise;

TEST_P(Columnwise, PercentilesOfManyShortColumns) {
  for_each_sample({{1, 1, 3}, {2, 32, 9}, {1, 33, 17}, {19, 128, 1}, {1, 365, 35}, {3, 512, 2}},
                  [](const auto& sample) { check_percentiles(sample, {}); });
}

TEST_P(Columnwise, PercentilesOfManyLongerColumns) {
  for_each_sample({{1, 513, 5}, {2, 6001, 1}, {1, 30'000, 3}}, [](const auto& sample) {
    check_percentiles(sample, {.spare_memory = 0});
    check_percentiles(sample, {.percents = 301});
  });
}

TEST_P(Columnwise, PercentilesOfColumnsSideBySide) {
  const bool is_gpu = context().device.is_gpu();
  for (const Data data : all_data) {
    check_percentiles(Sample<int32_t>(data, {is_gpu ? 61 : 1, 700, 11}), {.percents = 64});
    check_percentiles(Sample<float>(data, {1, 5001, is_gpu ? 603 : 9}), {});
    check_percentiles(Sample<uint32_t>(data, {1, 901, is_gpu ? 531 : 9}), {});
  }
}

TEST_P(Columnwise, PercentilesOfColumnsThatAreNarrowedFirst) {
  for_each_sample({{1, longest_column + 1, 1}, {1, longest_column + 77, 3}, {1, 1'500'000, 1}},
                  [](const auto& sample) { check_percentiles(sample, {.percents = 3}); });
  check_percentiles(Sample<float>(Data::spread, {1, longest_column + 5, 5}), {});
  check_percentiles(Sample<double>(Data::spread, {2, longest_column + 5, 1}), {});
}

TEST_P(Columnwise, SortsManyColumns) {
  for_each_sample(
      {{1, 1, 3}, {2, 33, 5}, {1, 700, 37}, {1, 7000, 8}, {1, 15'001, 4}, {1, 30'011, 9}, {1, 70'000, 1}},
      [](const auto& sample) {
        check_sort(sample, false, false, false);
        check_sort(sample, false, true, true);
      });
}

TEST_P(ColumnsOnRanks, PercentilesOfSpreadColumns) {
  for_each_sample({{1, 2, 2}, {1, 2049, 1}, {1, 2500, 35}, {2, 9000, 3}, {1, 300'000, 1}},
                  [](const auto& sample) { check_percentiles(sample, {.is_spread = true}); });
}

TEST_P(ColumnsOnRanks, NoRoomForCandidatesOnlyCostsPasses) {
  for_each_sample({{1, 60'000, 1}, {1, longest_column + 1, 1}}, [](const auto& sample) {
    check_percentiles(sample, {.is_spread = true, .percents = 130, .spare_memory = 0});
  });
}

TEST_P(ColumnsOnRanks, SortsSpreadColumns) {
  for_each_sample({{1, 7, 2}, {2, 20'000, 2}}, [](const auto& sample) {
    check_sort(sample, true, false, true);
    check_sort(sample, true, true, false);
  });
}

INSTANTIATE_TEST_SUITE_P(, Columnwise, testing::each_device(), testing::machine_name);
INSTANTIATE_TEST_SUITE_P(, ColumnsOnRanks, testing::each_transport(), testing::machine_name);

}  // namespace
}  // namespace rankwise::percentile
