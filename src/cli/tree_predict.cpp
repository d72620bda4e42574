#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/tree_output.hpp"
#include "src/io/arrays/array_source.hpp"

namespace rankwise::cli {
namespace {

void read_as_in_training(io::ReadOptions& options, const io::Schema& schema, const Logger& logger) {
  if (options.missing.empty() && !schema.missing.empty()) {
    options.missing = schema.missing;
    logger.notice(fmt::format("as in training, --missing is {}", fmt::join(schema.missing, ",")));
  }
  if (!options.decimal && schema.decimal) {
    options.decimal = schema.decimal;
    logger.notice(fmt::format("as in training, --decimal is '{}'", *schema.decimal));
  }
}

/// What is `beside` them are their names.
LabelledRows open_rows_to_predict(const Invocation& invocation, const io::Source& source,
                                  const io::Model& model) {
  io::ReadOptions options = read_options(invocation);
  options.of_values = io::Holding::own_rows;
  if (!model.kind().is_regression()) options.of_keys = io::Holding::own_rows;
  read_as_in_training(options, model.schema, invocation.logger());
  std::vector<std::string> used = model.schema.values.value_or(TableOrigin{}).names;
  used.push_back(model.schema.label_name());
  std::vector<io::KeyArray> ids = open_names(invocation, "id", source, options, used);
  LabelledRows queries = open_queries(invocation, source, options, model.schema);
  if (!ids.empty()) queries.beside = one_for_each_row(std::move(ids), "id", *queries.points, options);
  return queries;
}

void run_tree_predict(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.size() != 2) throw wrong_usage("tree predict takes a model and a source; see --help");
  const auto row_choice = RowChoice::read(arguments);

  const auto reading = invocation.world().timings().during(Phase::read);
  const io::Source model_source = invocation.input(operands.front());
  constexpr uintmax_t large_forest_bytes = 128 << 20;
  invocation.expect_heavy_work_on(model_source, large_forest_bytes);
  const io::Model model = io::read_model(model_source, invocation.threads());
  LabelledRows queries = open_rows_to_predict(invocation, invocation.input(operands.back()), model);
  queries.choose_rows(row_choice);
  const Array::Description& rows = queries.points->description();
  if (const std::vector<int64_t>& empty = rows.axes.front().empty_rows; !empty.empty())
    invocation.logger().notice(fmt::format("{}: no prediction for {} of empty cells", rows.label,
                                           counted(std::ssize(empty), "row")));

  io::ArraySource source(*queries.points, invocation.team());
  TreeOutput output(invocation, model, queries);
  const auto describe = [&] {
    return fmt::format("model: {}\nrows: {}, {} x {}, held as {}\n", model.describe(), rows.label,
                       rows.shape[0], rows.shape[1], rows.type.name());
  };
  if (!invocation.run_job(
          [&] { model.trained.predict(invocation.context(), source, output.wanted(), &output); }, describe))
    return;
  Json result{{"rows", rows.shape[0]}};
  output.close(result);
  invocation.finish(result);
}

}  // namespace

Command tree_predict_command() {
  const OptionGroup own{
      "Tree",
      {{"truth", "SEL", "the true answers: a column or dataset of SOURCE, or another SOURCE"},
       {"id", "SEL", "names for the rows, in place of their numbers"},
       {"probabilities", nullptr, "add a column p_CLASS for each class; HDF5 always has them"}}};
  return {"tree predict",
          "predict classes or numbers by a tree or a forest",
          "MODEL SOURCE",
          std::string(source_help) + "Columns are matched with the model's by name, or else by position.\n",
          "rankwise tree predict model.h5 test.csv -o predicted.csv",
          {own, options_for_arrays()},
          run_tree_predict};
}

}  // namespace rankwise::cli
