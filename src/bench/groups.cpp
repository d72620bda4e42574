#include "src/bench/groups.hpp"

#include <map>

namespace rankwise::group {
namespace {

constexpr int64_t checked_groups = 1000;

struct Recipe {
  RandomKeys keys;
  RandomFloats values;

  Recipe(CaseSettings settings, int32_t groups)
      : keys{settings.seed, settings.key_pattern, settings.size, groups},
        values{settings.seed, settings.flavour, settings.size, 1} {}
};

/// A group's statistics, found the plain way.
struct Expected {
  int64_t count = 0;
  std::pair<double, int64_t> lowest{HUGE_VAL, -1};
  std::pair<double, int64_t> highest_negated{HUGE_VAL, -1};
  long double sum = 0;
  long double size = 0;

  void add(const Expected& other) {
    *this = {count + other.count, std::min(lowest, other.lowest),
             std::min(highest_negated, other.highest_negated), sum + other.sum, size + other.size};
  }

  bool allows(Statistic statistic, double found) const {
    const auto is_near = [&](long double total) { return std::fabs(total - sum) <= 1e-12L * size; };
    switch (statistic) {
      case Statistic::count: return found == static_cast<double>(count);
      case Statistic::min: return count == 0 ? std::isnan(found) : found == lowest.first;
      case Statistic::max: return count == 0 ? std::isnan(found) : found == -highest_negated.first;
      case Statistic::argmin: return found == static_cast<double>(lowest.second);
      case Statistic::argmax: return found == static_cast<double>(highest_negated.second);
      case Statistic::sum: return is_near(found);
      default: return count == 0 ? std::isnan(found) : is_near(static_cast<long double>(found) * count);
    }
  }
};

std::vector<Statistic> statistics_of(const CaseSettings& settings) {
  using enum Statistic;
  return settings.all_statistics ? std::vector{count, min, max, argmin, argmax, sum, mean}
                                 : std::vector{min, max};
}

class GroupTrial final : public Trial {
 public:
  GroupTrial(Context& context, CaseSettings settings, int32_t groups)
      : library_(context),
        context_(machine_of(context)),
        input_(settings, groups),
        rows_(own_share(context_, settings.size)),
        statistics_(statistics_of(settings)),
        keys_(context_, type_of<int32_t>, rows_.size()),
        values_(context_, type_of<float>, rows_.size()) {
    fill_keys(context_.stream(), keys_.block().bytes().as<int32_t>(), input_.keys, rows_.begin);
    fill_floats(context_.stream(), values_.block().as<float>(), input_.values, rows_.begin, 0);
  }

  void run() override {
    answer_ = {};
    answer_ = group_by(library_, values_.view(), {keys_.view()}, {statistics_});
  }

  /// How many keys are out of order, and then for each of some groups its key and its statistics.
  Figures sample() const override {
    const std::vector<int32_t> keys = answer_.keys.at(0).to_vector<int32_t>();
    Figures figures{0};
    for (int64_t index = 0; index < std::ssize(keys); ++index) {
      if (index > 0 && keys[index - 1] >= keys[index]) ++figures.front();
      if (keys[index] % checked_step() != 0) continue;
      figures.push_back(keys[index]);
      for (const Statistic statistic : statistics_) figures.push_back(fetch(statistic, index));
    }
    return figures;
  }

  bool accepts(const Figures& figures) const override {
    const std::map<int64_t, Expected> expected = expect_every(checked_step());
    bool is_right = !figures.empty() && figures.front() == 0;
    std::vector<int64_t> keys;
    for (size_t at = 1; at + statistics_.size() < figures.size(); at += 1 + statistics_.size()) {
      const auto group = expected.find(keys.emplace_back(static_cast<int64_t>(figures[at])));
      for (size_t statistic = 0; statistic < statistics_.size(); ++statistic)
        is_right =
            is_right && group != expected.end() &&
            group->second.allows(statistics_[statistic], static_cast<double>(figures[at + 1 + statistic]));
    }
    return std::ranges::equal(keys, expected, {}, {}, [](const auto& group) { return group.first; }) &&
           is_right;
  }

 private:
  int64_t checked_step() const { return ceil_div(input_.keys.groups, checked_groups); }

  double fetch(Statistic statistic, int64_t group) const {
    const Tensor& found = answer_.stats.at(statistic);
    double value = 0;
    TypeSet<float, double, int64_t>::visit(found.type(), [&]<class T>(T) {
      value = static_cast<double>(download<T>(context_, found, {group, group + 1}).at(0));
    });
    return value;
  }

  /// Of the groups whose keys are multiples of `step`.
  std::map<int64_t, Expected> expect_every(int64_t step) const {
    std::map<int64_t, Expected> all;
#pragma omp parallel num_threads(context_.stream().threads())
    {
      std::vector<std::optional<Expected>> own(checked_groups);
#pragma omp for
      for (int64_t row = 0; row < input_.keys.rows; ++row) {
        const auto key = static_cast<uint32_t>(input_.keys(row));
        if (key % static_cast<uint32_t>(step) != 0) continue;
        std::optional<Expected>& group = own[key / step];
        if (!group) group = Expected{};
        if (const double value = input_.values(row, 0); !std::isnan(value))
          group->add({1, {value, row}, {-value, row}, value, std::fabs(value)});
      }
#pragma omp critical
      for (int64_t index = 0; index < checked_groups; ++index) {
        if (own[index]) all[index * step].add(*own[index]);
      }
    }
    return all;
  }

  Context& library_;
  JobContext context_;
  Recipe input_;
  Range rows_;
  std::vector<Statistic> statistics_;
  DeviceRows keys_;
  DeviceRows values_;
  GroupResult answer_;
};

void write_input(const JobContext& context, const Recipe& input, io::Output& output) {
  const std::vector<std::pair<std::string, int64_t>> axes{{"row", input.keys.rows}};
  const io::LargeDataset keys{"keys", axes, type_of<int32_t>};
  const io::LargeDataset values{"values", axes, type_of<float>};
  io::Hdf5Writer writer = output.open_hdf5({{}, {keys, values}});
  write_drawn(context, writer, keys, [&](const Box& box, Block cells) {
    fill_keys(context.stream(), cells.bytes().as<int32_t>(), input.keys, box[0].begin);
  });
  write_drawn(context, writer, values, [&](const Box& box, Block cells) {
    fill_floats(context.stream(), cells.as<float>(), input.values, box[0].begin, 0);
  });
  writer.close();
}

Case group_case(std::string name, int64_t rows, int32_t groups) {
  return {std::move(name),
          fmt::format("min and max of {} float32 values in {} groups", rows, groups),
          rows,
          int64_t{1} << 50,
          [](int64_t size) { return 4e-8 * static_cast<double>(size); },  // with the check
          [](int64_t size) { return static_cast<double>(size) * (sizeof(int32_t) + sizeof(float)); },
          [](Context& context, CaseSettings settings) {
            BlankSource keys(type_of<int32_t>, {settings.size});
            BlankSource values(type_of<float>, {settings.size});
            group_by(context, values, {keys}, {statistics_of(settings)});
          },
          [=](Context& context, CaseSettings settings) {
            return std::make_unique<GroupTrial>(context, settings, groups);
          },
          [=](const JobContext& context, CaseSettings settings, io::Output& output) {
            write_input(context, {settings, groups}, output);
          }};
}

}  // namespace

std::vector<Case> cases() {
  return {group_case("group-image", 1 << 20, 5000), group_case("group-few", 1 << 30, 16),
          group_case("group-5k", 1 << 30, 5000), group_case("group-1m", 1 << 30, 1'000'000),
          group_case("group-50m", 1 << 30, 50'000'000)};
}

}  // namespace rankwise::group
