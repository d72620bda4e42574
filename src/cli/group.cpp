#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "kernels/primitives/missing.hpp"
#include "rankwise/group.hpp"
#include "src/cli/columns_output.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/extreme_places.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {
namespace {

bool is_place(const std::string& statistic) { return statistic == "idxmin" || statistic == "idxmax"; }

/// What `--stats` lists.
struct ListedStatistics {
  std::vector<std::string> names;  ///< As they were typed, and once each.
  GroupOptions options{.stats = {}};
  std::vector<std::string> of_percents = {};

  explicit ListedStatistics(const Arguments& arguments) {
    const auto refusal = [&] {
      return arguments.unsuitable("stats",
                                  fmt::format("a list of some of {}, idxmin, idxmax, median, and p0 to p100",
                                              fmt::join(statistic_names, ", ")));
    };
    for (const std::string& item : io::split_list(arguments.text("stats").value_or("count,min,max"))) {
      if (std::ranges::count(names, item) > 0) continue;
      names.push_back(item);
      if (const auto* const found =
              std::ranges::find(statistic_names, is_place(item) ? "arg" + item.substr(3) : item);
          found != statistic_names.end()) {
        options.stats.push_back(static_cast<Statistic>(found - statistic_names.begin()));
        continue;
      }
      const double percent = item == "median"        ? 50
                             : item.starts_with('p') ? io::parse_real(item.substr(1)).value_or(-1)
                                                     : -1;
      if (!(percent >= 0 && percent <= 100)) throw refusal();
      options.percents.push_back(std::fabs(percent));
      of_percents.push_back(item);
    }
    if (names.empty()) throw refusal();
    constexpr int64_t most = std::numeric_limits<int64_t>::max();
    options.ddof = arguments.integer("ddof", 0, most).value_or(options.ddof);
    options.min_count = arguments.integer("min-count", 0, most).value_or(options.min_count);
  }

  bool has(Statistic statistic) const { return std::ranges::count(options.stats, statistic) > 0; }
  bool only_counts() const {
    return std::ssize(names) == (has(Statistic::count) ? 1 : 0) + (has(Statistic::distinct) ? 1 : 0);
  }
};

class GroupOutput final : public ColumnsOutput {
 public:
  /// `listed` must outlive it.
  GroupOutput(Invocation& invocation, const ColumnsInput& input, const ListedStatistics& listed)
      : ColumnsOutput(invocation, input), listed_(listed) {
    if (std::ranges::none_of(listed.names, is_place)) return;
    const ExtremePlaces& places =
        places_.emplace(input.description(), input.axis, !output().is_hdf5() && !output().is_npy());
    if (places.texts() && output().is_npy())
      throw wrong_usage("these places are text, which .npy does not get; write another kind of file");
  }

  /// Each percent is a dataset of its own, and all are in the user's order.
  void open(const std::vector<Dataset>& datasets) override {
    if (datasets.front().name == "key_0") return ColumnsOutput::open(datasets);
    std::vector<Dataset> in_order;
    for (const std::string& name : listed_.names) {
      const auto found = std::ranges::find(datasets, name, &Dataset::name);
      const Dataset& first = datasets.front();
      const ElementType type = places_ && is_place(name) ? places_->type() : type_of<double>;
      in_order.push_back(
          found != datasets.end()
              ? *found
              : Dataset{name, type, first.name == "percentiles" ? without_axis(first.shape, 0) : first.shape,
                        type.is_integer() ? std::optional(missing_value<int64_t>()) : std::nullopt});
    }
    ColumnsOutput::open(in_order);
  }

  void write(const std::string& dataset, Indices start, Indices count, const void* values) override {
    if (dataset.starts_with("arg")) {
      const std::span positions(static_cast<const int64_t*>(values), volume(box_at(start, count)));
      if (const std::string place = "idx" + dataset.substr(3);
          places_ && std::ranges::count(listed_.names, place) > 0)
        ColumnsOutput::write(place, start, count, places_->at(positions).data());
      if (std::ranges::count(listed_.names, dataset) == 0) return;
    }
    if (dataset != "percentiles") return ColumnsOutput::write(dataset, start, count, values);
    const int64_t cells = volume(box_at(start, count)) / count[0];
    for (int64_t index = 0; index < count[0]; ++index) {
      ColumnsOutput::write(listed_.of_percents[start[0] + index], start.subspan(1), count.subspan(1),
                           static_cast<const double*>(values) + index * cells);
    }
  }

 private:
  Attributes meaning_of(const std::string& statistic) const {
    const Array::Description& values = input().description();
    if (places_ && is_place(statistic)) return places_->meaning();
    if (statistic == "sum" && input().weights) return {};
    if (statistic == "count" || statistic == "distinct" || statistic.starts_with("arg")) return {};
    if (statistic != "sum" && statistic != "std" && statistic != "var") return values.meaning();
    const std::string units = values.units.substr(0, values.units.find(" since "));
    if (units.empty() || (statistic == "sum" && units != values.units)) return {};
    return {{"units", statistic == "var" ? '(' + units + ")^2" : units}};
  }

  io::FileLayout layout_of(const std::vector<Dataset>& datasets) const override {
    const int64_t cells = groups() * input().columns() * std::ssize(datasets);
    output().expect_values(cells);
    output().expect_bytes(static_cast<double>(cells * input().description().type.bytes));

    std::vector<std::string> taken = keys().taken_names();
    // A result keeps the names of its axes whichever of the first statistics it has.
    taken.insert(taken.end(), statistic_names.begin(),
                 statistic_names.begin() + static_cast<int>(Statistic::var));
    taken.insert(taken.end(), listed_.names.begin(), listed_.names.end());
    io::FileLayout layout;
    const auto axes = keys().with_group_axis(without_axis(input().carry_axes(layout, taken), input().axis));
    for (const auto& [name, type, shape, missing] : datasets)
      layout.large.push_back({name, axes, type, meaning_of(name), marker_of(type, missing)});
    return layout;
  }

  std::map<size_t, io::TextDictionary> texts() const override {
    std::map<size_t, io::TextDictionary> all;
    for (size_t index = 0; index < listed_.names.size() && places_; ++index) {
      if (const auto& own = places_->texts(); own && is_place(listed_.names[index])) all.emplace(index, *own);
    }
    return all;
  }

  io::CsvTable table() const override {
    io::CsvTable table = table_of_columns();
    for (size_t index = 0; index < listed_.names.size(); ++index) table.add(listed_.names[index], {index});
    return table;
  }

  const ListedStatistics& listed_;
  std::optional<ExtremePlaces> places_;
};

void run_group(Invocation& invocation) {
  ListedStatistics listed(invocation.arguments());
  if (invocation.output().is_npy() && listed.names.size() > 1)
    throw wrong_usage(
        "a .npy file holds one array; give --stats one statistic, or write another kind of file");
  const ColumnsInput input =
      ColumnsInput::open(invocation, "group",
                         {.tells_positions = listed.has(Statistic::argmin) || listed.has(Statistic::argmax),
                          .takes_text = listed.only_counts()});

  ColumnSources sources(input, invocation.team());
  listed.options.filter = sources.filter;
  listed.options.calendar = sources.calendar;
  listed.options.weights = sources.weights;
  if (input.spans_latitudes && !input.weights && listed.has(Statistic::mean))
    invocation.logger().notice(
        "every cell counts the same in this mean over latitudes; for a mean by area give --weights coslat, "
        "or the cells' areas");
  GroupOutput output(invocation, input, listed);
  const auto work = [&] {
    group_by(invocation.context(), sources.values, sources.by(), listed.options, &output);
  };
  if (!invocation.run_job(work, [&] { return input.describe(); })) return;
  output.close();
  invocation.logger().notice(
      fmt::format("{} of {}", counted(output.groups(), "group"), counted(input.columns(), "column")));
  invocation.finish({{"groups", output.groups()}});
}

}  // namespace

Command group_command() {
  const OptionGroup own{
      "Groups",
      {by_option,
       {"stats", "LIST",
        "of count, min, max (the default), argmin, argmax, idxmin, idxmax, sum, mean, var, std, median, p95 "
        "or any other percent, and distinct"},
       where_option,
       time_option,
       across_option,
       weights_option,
       date_format_option,
       {"ddof", "N", "a variance is over the count less this (default 1)"},
       {"min-count", "N", "with fewer values, a statistic is missing"},
       {"axis", "LIST",
        "those to reduce; with keys that are no parts of dates, the first that they go with"}}};
  return {"group",
          "minimum, maximum, exact sum and more of each group of rows",
          "SOURCE [--by KEYS]",
          source_help,
          "rankwise group 'trips/*.parquet:fare' --by pickup.hour,zone --where 'fare>0' --stats mean,std,p95",
          {own, options_for_arrays()},
          run_group,
          array_extensions};
}

}  // namespace rankwise::cli
