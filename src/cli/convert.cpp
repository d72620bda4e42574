#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/input_options.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/graphs/converted_graph.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/converted_table.hpp"
#include "src/io/tables/open_table.hpp"
#include "src/io/writing/converted_arrays.hpp"
#include "src/io/writing/visible_text.hpp"

namespace rankwise::cli {
namespace {

/// Without a selection, all that can be written. `file` is the source's first.
std::vector<io::KeyArray> open_all_datasets(const io::DatasetFile& file, const io::Source& source,
                                            const io::ReadOptions& options, const Logger& logger) {
  std::vector<io::KeyArray> arrays;
  for (const io::DatasetPointer& dataset : file.choose(source.selection, options.ignore)) {
    if (dataset->holds == io::Dataset::Holds::records)
      throw bad_input(
          "{} is a table, which needs a file of its own; select it, or leave it out with --ignore",
          dataset->label);
    std::string obstacle = dataset->why_no_numbers;
    if (dataset->holds == io::Dataset::Holds::numbers || dataset->holds_text()) {
      io::KeyArray each = io::open_dataset(source, dataset->name, options);
      if (each.texts) each.array = io::squeezed(std::move(each.array));
      obstacle = each.texts && each.array->description().shape.size() != 1 ? "is text, but not a list" : "";
      if (obstacle.empty()) arrays.push_back(std::move(each));
    }
    if (obstacle.empty()) continue;
    if (!source.selection.empty()) throw bad_input("{} {}", dataset->label, obstacle);
    logger.warning(fmt::format("{} is left out: it {}", dataset->label, obstacle));
  }
  if (arrays.empty())
    throw bad_input("{} holds no array to convert; select a dataset, as inspect lists them", source.path);
  return arrays;
}

/// Adds the datasets that `arrays` name as further coordinates, and returns their names.
std::string add_coordinates(std::vector<io::KeyArray>& arrays, const io::DatasetFile& file,
                            const io::Source& source, const io::ReadOptions& options, const Logger& logger) {
  io::ReadOptions own;
  own.uses_valid_range = false;
  own.pairs_by_position = options.pairs_by_position;
  std::set<std::string> names;
  for (const io::KeyArray& each : arrays) {
    for (std::string& name :
         file.choose_one({each.array->description().name})->attribute("coordinates").words())
      names.insert(std::move(name));
  }
  for (const io::KeyArray& each : arrays) names.erase(each.array->description().name);
  std::erase_if(names, [&](const std::string& name) {
    const io::DatasetPointer found = file.find(name);
    return !found || found->is_scale || found->shape.empty();
  });
  if (names.empty()) return "";
  std::ranges::move(open_all_datasets(file, source.selecting({names.begin(), names.end()}), own, logger),
                    std::back_inserter(arrays));
  return fmt::to_string(fmt::join(names, " "));
}

/// `--rows` applies to those that have the row axis of the first one with the most axes.
void choose_rows(std::vector<io::KeyArray>& arrays, const RowChoice& choice) {
  const auto axes = [](const io::KeyArray& each) { return each.array->description().shape.size(); };
  const Array::Description lead = std::ranges::max_element(arrays, {}, axes)->array->description();
  if (lead.shape.empty()) throw bad_input("{} is a scalar, and has no rows", lead.label);
  const Range rows = choice.within(lead);
  for (io::KeyArray& each : arrays) {
    const Array::Description& array = each.array->description();
    const int64_t axis = array.row_axis;
    if (!array.shape.empty() && array.axes[axis].name == lead.axes[lead.row_axis].name &&
        array.shape[axis] == lead.shape[lead.row_axis])
      each.array = io::sliced(std::move(each.array), axis, rows);
  }
}

io::ArrayOutput open_contents(const Invocation& invocation, const io::Source& source) {
  const Logger& logger = invocation.logger();
  const auto rows = RowChoice::read(invocation.arguments());
  const io::GraphOptions graph = graph_options(invocation);
  const io::ReadOptions& options = graph.reading;
  if (graph.format || io::is_graph_file(source, options)) {
    if (rows || !options.ignore.empty()) throw wrong_usage("--rows and --ignore do not apply to a graph");
    return io::convert_graph(io::read_graph(source, graph, logger));
  }
  if (graph.unweighted || graph.undirected || graph.directed || graph.zero_edges)
    throw wrong_usage("{} is converted as a graph only with --format edges or --format matrix", source.path);

  const io::SourceKind kind = io::kind_of(source);
  if (io::is_table(kind)) {
    const io::TablePointer table = io::open_value_table(source, options, logger);
    const Range kept = rows.value_or(RowChoice{})
                           .within({source.path, "", {table->rows() + std::ssize(table->empty_rows())}, {}});
    return io::convert_table(*table, io::chosen_columns(*table, options), kept, logger);
  }
  std::vector<io::KeyArray> arrays;
  std::string coordinates;
  std::string metric;  // of ann-benchmarks
  if (kind == io::SourceKind::one_array) {
    arrays = io::open_keys(source, options, logger, false);
    if (arrays.front().texts && arrays.front().array->description().shape.size() != 1)
      throw bad_input("{} is text, but not a list", source.path);
  } else {
    const auto file = io::DatasetFile::open(source.first_file().path);
    arrays = open_all_datasets(*file, source, options, logger);
    coordinates = add_coordinates(arrays, *file, source, options, logger);
    metric = file->attribute("distance").text;
  }
  if (rows) choose_rows(arrays, *rows);
  io::ArrayOutput contents = io::convert_arrays(std::move(arrays));
  const std::vector<std::string> named = io::Attribute{coordinates, {}}.words();
  for (io::LargeDataset& dataset : contents.layout.large) {
    if (std::ranges::count(named, dataset.name) == 0) dataset.attributes["coordinates"] = coordinates;
  }
  contents.layout.texts["distance"] = metric;
  return contents;
}

void run_convert(Invocation& invocation) {
  const std::string operand = only_operand(invocation.arguments(), "convert");
  if (!invocation.output().is_hdf5() && !invocation.is_dry_run())
    throw wrong_usage("convert writes HDF5; give -o FILE.h5");
  const auto reading = invocation.world().timings().during(Phase::read);
  const io::ArrayOutput contents = open_contents(invocation, invocation.input(operand));
  invocation.output().expect_bytes(contents.bytes());
  invocation.start_without_job();

  std::string plan;
  for (const io::LargeDataset& dataset : contents.layout.large) {
    const std::string line =
        fmt::format("/{}: {} [{}]", dataset.name, dataset.type.name(), fmt::join(dataset.shape(), ", "));
    plan += io::with_visible_controls(line) + '\n';
    if (!invocation.is_dry_run()) invocation.logger().notice(line);
  }
  if (invocation.is_dry_run()) return invocation.finish_dry_run(plan);
  contents.write(invocation.world(), invocation.output(), invocation.threads());
  invocation.finish({{"bytes", static_cast<int64_t>(contents.bytes())}});
}

}  // namespace

Command convert_command() {
  return {"convert",
          "write any input as contiguous HDF5, which is read fastest",
          "SOURCE -o FILE.h5",
          std::string(source_help) +
              "An edge list or a matrix in text is converted as a graph if --format says so.\n",
          "rankwise convert 'trips_*.csv.gz' -o trips.h5",
          {options_for_arrays(), options_for_graphs()},
          run_convert,
          {".h5", ".hdf5", ".nc"}};
}

}  // namespace rankwise::cli
