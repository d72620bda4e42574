#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/labelled_rows.hpp"
#include "src/cli/true_classes.hpp"
#include "src/io/models/model.hpp"
#include "src/tree/predict.hpp"

namespace rankwise::cli {
namespace {

// Bounds the host memory in which probabilities wait to be written.
constexpr int64_t probabilities_at_once = 1 << 20;
constexpr int64_t most_classes_shown = 16;
constexpr int64_t no_node = -1;

void write_probabilities(io::Hdf5Writer& writer, const tree::Tree& tree, Range rows,
                         const std::vector<int64_t>& ends, int threads) {
  for (const Range some : rows.pieces(ceil_div(probabilities_at_once, tree.classes))) {
    std::vector<double> shares(some.size() * tree.classes, std::nan(""));
#pragma omp parallel for num_threads(threads)
    for (int64_t row = some.begin; row < some.end; ++row) {
      const int64_t node = ends[row - rows.begin];
      if (node == no_node) continue;
      tree.write_shares(node, &shares[(row - some.begin) * tree.classes]);
    }
    writer.write("probabilities", {some, {0, tree.classes}}, type_of<double>,
                 std::as_bytes(std::span(shares)).data());
  }
}

/// Collective. Writes the output, and returns the class of every row.
std::vector<int64_t> predict_classes(const JobContext& context, const tree::Predictor& predictor,
                                     const tree::Model& model, const Array::Description& rows,
                                     io::Output& output) {
  const tree::Tree& tree = model.tree;
  std::optional<io::Hdf5Writer> writer;
  if (output.is_hdf5()) {
    io::FileLayout layout{
        {{"classes", "classes", model.classes}},
        {{"probabilities", {{"row", rows.shape[0]}, {"classes", tree.classes}}, type_of<double>}}};
    add_row_coordinate(layout, "row", rows);
    writer.emplace(output.open_hdf5(layout));
  }

  std::vector<int64_t> majorities(tree.size());
  for (int64_t node = 0; node < tree.size(); ++node) majorities[node] = tree.majority(node);
  std::vector<int64_t> own;
  int64_t stranded = 0;
  const Axis& axis = rows.axes.front();
  const bool has_gaps = !axis.empty_rows.empty();
  predictor.run([&](Range some, std::vector<int64_t> ends) {
    for (auto empty = std::ranges::lower_bound(axis.empty_rows, axis.first + some.begin);
         empty != axis.empty_rows.end() && *empty < axis.first + some.end; ++empty)
      ends[*empty - axis.first - some.begin] = no_node;
    for (const int64_t node : ends) {
      own.push_back(node == no_node ? io::Classes::unlabelled : majorities[node]);
      if (model.algorithm == tree::Algorithm::id3 && node != no_node && tree.nodes[node].children > 0)
        ++stranded;
    }
    if (writer) write_probabilities(*writer, tree, some, ends, context.stream().threads());
  });
  const std::vector<int64_t> of_ranks = context.world.all_gather(stranded);
  if (const int64_t all = std::accumulate(of_ranks.begin(), of_ranks.end(), int64_t{0}); all > 0) {
    context.logger.notice(fmt::format(
        "{} met a node with no branch for the value, and got its majority class", counted(all, "row")));
  }

  std::vector<int64_t> predicted = context.world.all_gather_joined(own);
  const Column names =
      io::Classes(model.classes).name(context.world.is_root() ? predicted : std::vector<int64_t>());
  if (writer) {
    writer->close();
    writer->add_after_closing({"prediction", "row", names, {}, has_gaps});
  } else {
    output.append_numbered("row,prediction", axis.first, names, has_gaps);
  }
  return predicted;
}

/// [true][predicted].
std::vector<std::vector<int64_t>> confusion(const std::vector<int64_t>& truth,
                                            const std::vector<int64_t>& predicted, int64_t classes) {
  std::vector<std::vector<int64_t>> counts(classes, std::vector<int64_t>(classes));
  for (size_t row = 0; row < truth.size(); ++row) {
    if (truth[row] >= 0 && predicted[row] >= 0) ++counts[truth[row]][predicted[row]];
  }
  return counts;
}

void show_confusion(const Logger& logger, const std::vector<std::vector<int64_t>>& counts,
                    const Column& classes) {
  size_t width = 0;
  for (const auto& row : counts) width = std::max(width, std::to_string(std::ranges::max(row)).size());
  logger.notice("a line for each true class, and a column for each predicted one:");
  for (int64_t row = 0; row < std::ssize(counts); ++row) {
    std::string line;
    for (const int64_t count : counts[row]) line += fmt::format("{:>{}}", count, width + 2);
    logger.notice(line + "  " + text_at(classes, row));
  }
}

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

void run_tree_predict(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.size() != 2) throw wrong_usage("tree predict takes a model and a source; see --help");
  const auto row_choice = RowChoice::read(arguments);
  io::ReadOptions options = read_options(invocation);

  const auto reading = invocation.world().timings().during(Phase::read);
  const tree::Model model = tree::read_model(invocation.input(operands.front()));
  read_as_in_training(options, model.schema, invocation.logger());
  LabelledRows queries = open_queries(invocation, invocation.input(operands.back()), options, model.schema);
  queries.choose_rows(row_choice);
  const Array::Description& rows = queries.points->description();
  if (const std::vector<int64_t>& empty = rows.axes.front().empty_rows; !empty.empty())
    invocation.logger().notice(fmt::format("{}: no prediction for {} of empty cells", rows.label,
                                           counted(std::ssize(empty), "row")));
  const int64_t classes = model.tree.classes;
  invocation.output().expect_values(rows.shape[0]);
  invocation.output().expect_bytes(8 * static_cast<double>(rows.shape[0]) * static_cast<double>(classes + 1));

  const JobContext context = invocation.start(tree::Predictor::core_seconds(rows.shape[0]));
  const tree::Predictor predictor(context, model, *queries.points);
  std::optional<TrueClasses> truth;
  if (queries.labels) truth.emplace(context, io::Classes(model.classes), *queries.labels);
  if (invocation.is_dry_run()) {
    return invocation.finish_dry_run(
        fmt::format("model: {} by {}, {}\nrows: {}, {} x {}, held as {}\n{}", model.algorithm_name(),
                    model.criterion_name(), counted(model.tree.size(), "node"), rows.label, rows.shape[0],
                    rows.shape[1], rows.type.name(), predictor.describe_plan()));
  }

  const auto computing = context.during(Phase::compute);
  const std::vector<int64_t> predicted =
      predict_classes(context, predictor, model, rows, invocation.output());
  Json result{{"rows", rows.shape[0]}};
  if (truth && context.world.is_root() && truth->score(predicted, result)) {
    // The matrix of very many classes is made only if it is asked for.
    if (arguments.has("report")) result["confusion"] = confusion(truth->of_rows(), predicted, classes);
    if (classes <= most_classes_shown)
      show_confusion(context.logger, confusion(truth->of_rows(), predicted, classes), model.classes);
  }
  invocation.finish(result);
}

}  // namespace

Command tree_predict_command() {
  return {"tree predict",
          "classify rows by a decision tree",
          "MODEL SOURCE",
          std::string(source_help) + "Columns are matched with the model's by name, or else by position.\n",
          "rankwise tree predict model.h5 test.csv -o predicted.csv",
          {{"Tree", {{"truth", "SEL", "the true classes: a column or dataset of SOURCE, or another SOURCE"}}},
           options_for_arrays()},
          run_tree_predict};
}

}  // namespace rankwise::cli
