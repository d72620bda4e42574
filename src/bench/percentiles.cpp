#include "src/bench/percentiles.hpp"

#include <bit>
#include <compare>

#include "src/percentile/percentiles.hpp"
#include "src/percentile/sorting.hpp"

namespace rankwise::percentile {
namespace {

constexpr std::array case_percents{5.0, 25.0, 50.0, 75.0, 95.0};
constexpr int64_t checked_columns = 8;

/// A rank's part of the input, in device memory: its columns, or its rows if there are too few columns.
class Input {
 public:
  Input(const JobContext& context, RandomFloats values, const CaseSettings& settings)
      : values_(values), columns_{0, values.columns} {
    const World& world = context.world;
    plan_.is_spread = values.columns < settings.ranks(world);
    plan_.rows = {0, values.rows};
    Range& cut = plan_.is_spread ? plan_.rows : columns_;
    cut = settings.own(world, cut.size());
    plan_.slabs = {{columns_}};
    plan_.widest = columns_.size();
    const int64_t bytes = plan_.rows.size() * columns_.size() * int64_t{sizeof(float)};
    if (bytes > context.device.memory_left()) {
      throw out_of_resources(
          "a rank's part of the input takes {}, and it has {}; use more ranks or a smaller --size",
          readable_bytes(bytes), readable_bytes(context.device.memory_left()));
    }
    buffer_ = {context.device, type_of<float>, plan_.rows.size(), columns_.size()};
    fill_floats(context.stream(), buffer_.block().as<float>(), values, plan_.rows.begin, columns_.begin);
  }

  const SlabPlan& plan() const { return plan_; }
  int64_t all_rows() const { return values_.rows; }
  float at(int64_t row, int64_t own_column) const { return values_(row, columns_.begin + own_column); }

  Columns columns() const {
    return {buffer_.block().bytes().address(), KeyFormat::of(type_of<float>), 1, plan_.rows.size(),
            columns_.size()};
  }

  /// The first, the last and some between.
  std::vector<int64_t> columns_to_check() const {
    const int64_t count = std::min(checked_columns, columns_.size());
    std::vector<int64_t> chosen(count);
    for (int64_t index = 1; index < count; ++index)
      chosen[index] = index * (columns_.size() - 1) / (count - 1);
    return chosen;
  }

 private:
  RandomFloats values_;
  Range columns_;
  SlabPlan plan_;
  BlockBuffer buffer_;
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
  PercentileTrial(const JobContext& context, RandomFloats values, const CaseSettings& settings)
      : context_(context),
        input_(context, values, settings),
        percentiles_(context, {{case_percents.begin(), case_percents.end()}}, {}, input_.plan().widest) {}

  void run() override {
    answer_ = percentiles_.of(LocalColumns::in_memory(input_.columns(), input_.plan().is_spread));
  }

  /// For each of some columns, its count and its percentiles.
  Figures sample() const override {
    const int64_t columns = answer_->counts.size();
    const auto values =
        context_.stream().download(Span(answer_->values.address(), std::ssize(case_percents) * columns));
    const auto counts = context_.stream().download(answer_->counts);
    Figures figures;
    for (const int64_t column : input_.columns_to_check()) {
      figures.push_back(static_cast<long double>(counts.at(column)));
      for (size_t index = 0; index < case_percents.size(); ++index)
        figures.push_back(values[index * columns + column]);
    }
    return figures;
  }

  bool accepts(const Figures& figures) const override {
    if (input_.plan().is_spread && !context_.world.is_root()) return true;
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

  JobContext context_;
  Input input_;
  Percentiles percentiles_;
  std::optional<Percentiles::Answer> answer_;
};

class SortTrial final : public Trial {
 public:
  SortTrial(const JobContext& context, RandomFloats values, const CaseSettings& settings)
      : context_(context),
        input_(context, values, settings),
        sorter_(context, input_.plan(), values.rows, type_of<uint32_t>, std::nullopt),
        sorted_(context.device, input_.columns().bytes() / int64_t{sizeof(float)}) {}

  void run() override { sorter_.sort(input_.columns(), sorted_.span().as<std::byte>().address(), nullptr); }

  /// The bits of some columns.
  Figures sample() const override {
    const std::vector<uint32_t> sorted = context_.stream().download(sorted_.span().as<uint32_t>());
    const SlabPlan& plan = input_.plan();
    Figures figures;
    for (const int64_t column : input_.columns_to_check()) {
      for (int64_t row = 0; row < plan.rows.size(); ++row)
        figures.push_back(sorted[row * plan.widest + column]);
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
      for (int64_t row = input_.plan().rows.begin; row < input_.plan().rows.end; ++row)
        expected.push_back(std::bit_cast<uint32_t>(values[row]));
    }
    return figures == expected;
  }

 private:
  JobContext context_;
  Input input_;
  Sorter sorter_;
  Buffer<float> sorted_;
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
          [=](int64_t size) {
            return sorts ? sort_core_seconds(cells(size)) : percentile_core_seconds(cells(size));
          },
          [=](int64_t size) { return cells(size) * sizeof(float); },
          [=](const JobContext& context, int64_t size) {
            return fmt::format("each rank holds its share of the {}\n",
                               values({size}).columns < context.world.size() ? "rows" : "columns");
          },
          [=](const JobContext& context, CaseSettings settings) {
            return std::make_unique<Kind>(context, values(settings), settings);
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
