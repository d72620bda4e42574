#include "src/bench/percentiles.hpp"

#include <bit>
#include <compare>

namespace rankwise::percentile {
namespace {

constexpr std::array case_percents{5.0, 25.0, 50.0, 75.0, 95.0};
constexpr int64_t checked_columns = 8;

/// A rank's rows, in device memory.
class FloatRows {
 public:
  FloatRows(const JobContext& context, RandomFloats values)
      : values_(values),
        own_(own_share(context, values.rows)),
        rows_(context, type_of<float>, own_.size(), values.columns) {
    fill_floats(context.stream(), rows_.block().as<float>(), values, own_.begin, 0);
  }

  View view() const { return rows_.view(); }
  Range own() const { return own_; }
  int64_t all_rows() const { return values_.rows; }
  int64_t columns() const { return values_.columns; }
  float at(int64_t row, int64_t column) const { return values_(row, column); }

  /// The first, the last and some between.
  std::vector<int64_t> columns_to_check() const {
    const int64_t count = std::min(checked_columns, columns());
    std::vector<int64_t> chosen(count);
    for (int64_t index = 1; index < count; ++index) chosen[index] = index * (columns() - 1) / (count - 1);
    return chosen;
  }

 private:
  RandomFloats values_;
  Range own_;
  DeviceRows rows_;
};

/// Where a number stands among the values of a column.
struct Standing {
  double number = 0;
  int64_t below = 0;
  int64_t equal = 0;
  double next_below = -HUGE_VAL;
  double next_above = HUGE_VAL;

  void add(double value) {
    below += value < number ? 1 : 0;
    equal += value == number ? 1 : 0;
    if (value < number) next_below = std::max(next_below, value);
    if (value > number) next_above = std::min(next_above, value);
  }

  void merge(const Standing& other) {
    *this = {number, below + other.below, equal + other.equal, std::max(next_below, other.next_below),
             std::min(next_above, other.next_above)};
  }

  bool is_percentile(double percent, int64_t valid) const {
    if (valid == 0) return std::isnan(number);
    const auto sorted = [&](int64_t place) {
      if (place < below) return place == below - 1 ? next_below : std::nan("");
      return place < below + equal ? number : place == below + equal ? next_above : std::nan("");
    };
    const double index = static_cast<double>(valid - 1) * (percent / 100);
    const double low = sorted(static_cast<int64_t>(std::floor(index)));
    const double high = sorted(static_cast<int64_t>(std::ceil(index)));
    return std::fabs(std::lerp(low, high, index - std::floor(index)) - number) <=
           1e-14 * (std::fabs(low) + std::fabs(high));
  }
};

class PercentileTrial final : public Trial {
 public:
  PercentileTrial(Context& context, RandomFloats values)
      : library_(context), context_(machine_of(context)), input_(context_, values) {}

  static PercentileResult call(Context& context, const Input& values) {
    return percentiles(context, values, {{case_percents.begin(), case_percents.end()}});
  }

  void run() override {
    answer_ = {};
    answer_ = call(library_, input_.view());
  }

  /// For each of some columns, its count and its percentiles.
  Figures sample() const override {
    const int64_t columns = input_.columns();
    const auto values = answer_.percentiles.to_vector<double>();
    const auto counts = answer_.count.to_vector<int64_t>();
    Figures figures;
    for (const int64_t column : input_.columns_to_check()) {
      figures.push_back(static_cast<long double>(counts.at(column)));
      for (size_t index = 0; index < case_percents.size(); ++index)
        figures.push_back(values.at(index * columns + column));
    }
    return figures;
  }

  bool accepts(const Figures& figures) const override {
    if (!context_.world.is_root()) return true;
    const std::vector<int64_t> columns = input_.columns_to_check();
    if (figures.size() != columns.size() * (1 + case_percents.size())) return false;
    auto next = figures.begin();
    return std::ranges::all_of(columns, [&](int64_t column) {
      const auto valid = static_cast<int64_t>(*next++);
      Standings standings;
      for (Standing& standing : standings) standing.number = static_cast<double>(*next++);
      bool is_right = count(column, standings) == valid;
      for (size_t index = 0; index < case_percents.size(); ++index)
        is_right = is_right && standings[index].is_percentile(case_percents[index], valid);
      return is_right;
    });
  }

 private:
  using Standings = std::array<Standing, case_percents.size()>;

  /// Returns the number of valid values.
  int64_t count(int64_t column, Standings& standings) const {
    const Standings blank = standings;
    int64_t valid = 0;
#pragma omp parallel num_threads(context_.stream().threads()) reduction(+ : valid)
    {
      Standings own = blank;
#pragma omp for
      for (int64_t row = 0; row < input_.all_rows(); ++row) {
        const double value = input_.at(row, column);
        valid += std::isnan(value) ? 0 : 1;
        for (Standing& each : own) each.add(value);
      }
#pragma omp critical
      for (size_t index = 0; index < own.size(); ++index) standings[index].merge(own[index]);
    }
    return valid;
  }

  Context& library_;
  JobContext context_;
  FloatRows input_;
  PercentileResult answer_;
};

class SortTrial final : public Trial {
 public:
  SortTrial(Context& context, RandomFloats values) : library_(context), input_(machine_of(context), values) {}

  static SortResult call(Context& context, const Input& values) { return sort(context, values); }

  void run() override {
    answer_ = {};
    answer_ = call(library_, input_.view());
  }

  /// The bits of some columns.
  Figures sample() const override {
    const std::vector<float> sorted = answer_.sorted.to_vector<float>();
    Figures figures;
    for (const int64_t column : input_.columns_to_check()) {
      for (int64_t row = 0; row < input_.own().size(); ++row)
        figures.push_back(std::bit_cast<uint32_t>(sorted.at(row * input_.columns() + column)));
    }
    return figures;
  }

  bool accepts(const Figures& figures) const override {
    Figures expected;
    for (const int64_t column : input_.columns_to_check()) {
      std::vector<float> values(input_.all_rows());
      for (int64_t row = 0; row < input_.all_rows(); ++row) values[row] = input_.at(row, column);
      std::ranges::sort(
          values, [](float a, float b) { return std::strong_order(a, b) == std::strong_ordering::less; });
      for (int64_t row = input_.own().begin; row < input_.own().end; ++row)
        expected.push_back(std::bit_cast<uint32_t>(values[row]));
    }
    return figures == expected;
  }

 private:
  Context& library_;
  FloatRows input_;
  SortResult answer_;
};

void write_values(const JobContext& context, RandomFloats values, io::Output& output) {
  const io::LargeDataset dataset{
      "values", {{"row", values.rows}, {"column", values.columns}}, type_of<float>};
  io::Hdf5Writer writer = output.open_hdf5({{}, {dataset}});
  write_drawn(context, writer, dataset, [&](const Box& box, Block cells) {
    fill_floats(context.stream(), cells.as<float>(), values, box[0].begin, box[1].begin);
  });
  writer.close();
}

/// `--size` replaces the larger of `rows` and `columns`.
template <class Kind>
Case float_case(std::string name, int64_t rows, int64_t columns) {
  constexpr bool sorts = std::is_same_v<Kind, SortTrial>;
  const int64_t fixed = std::min(rows, columns);
  const auto values = [=](CaseSettings settings) {
    return RandomFloats{settings.seed, settings.flavour, rows > columns ? settings.size : rows,
                        rows > columns ? columns : settings.size};
  };
  const auto cells = [=](int64_t size) { return static_cast<double>(size) * static_cast<double>(fixed); };
  return {std::move(name),
          fmt::format("{} {} of {} float32 values", sorts ? "sorts" : "five percentiles of",
                      counted(columns, "column"), rows),
          std::max(rows, columns),
          (int64_t{1} << 50) / fixed,
          [=](int64_t size) { return (sorts ? 2e-8 : 1.2e-8) * cells(size); },
          [=](int64_t size) { return cells(size) * sizeof(float); },
          [=](Context& context, CaseSettings settings) {
            BlankSource blank(type_of<float>, {values(settings).rows, values(settings).columns});
            Kind::call(context, blank);
          },
          [=](Context& context, CaseSettings settings) {
            return std::make_unique<Kind>(context, values(settings));
          },
          [=](const JobContext& context, CaseSettings settings, io::Output& output) {
            write_values(context, values(settings), output);
          }};
}

}  // namespace

std::vector<Case> cases() {
  return {float_case<PercentileTrial>("percentile-columns", 25'600, 1024),
          float_case<PercentileTrial>("percentile-large", 1 << 20, 1024),
          float_case<PercentileTrial>("percentile-tall", 1 << 30, 1),
          float_case<PercentileTrial>("percentile-wide", 365, 1 << 20),
          float_case<SortTrial>("sort-columns", 25'600, 1024)};
}

}  // namespace rankwise::percentile
