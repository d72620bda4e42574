#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/labelled_rows.hpp"
#include "src/cli/prediction_dataset.hpp"
#include "src/cli/true_classes.hpp"
#include "src/io/arrays/array_source.hpp"
#include "src/io/models/model.hpp"

namespace rankwise::cli {
namespace {

constexpr int64_t most_classes_shown = 16;

/// A table's rows of empty cells get no prediction.
class PredictOutput final : public Sink {
 public:
  /// Collective. `truth` may be null.
  PredictOutput(Invocation& invocation, const io::Model& model, const Array::Description& rows,
                TrueClasses* truth)
      : invocation_(invocation),
        team_(invocation.team()),
        tree_(model.tree()),
        classes_(model.classes),
        rows_(rows),
        axis_(rows.axes.front()),
        truth_(truth),
        predictions_(&classes_, {"row", rows.shape[0]}, {}, !axis_.empty_rows.empty()) {}

  void open(const std::vector<Dataset>& /*datasets*/) override {
    io::FileLayout layout{
        {{"classes", "classes", classes_.names()}},
        {{"probabilities", {{"row", rows_.shape[0]}, {"classes", tree_.classes}}, type_of<double>}}};
    if (invocation_.output().is_hdf5()) add_row_coordinate(layout, "row", rows_);
    auto texts = predictions_.add_to(layout);
    results_.emplace(team_, invocation_.output(), std::move(layout), std::move(texts));
  }

  void write(const std::string& dataset, Indices start, Indices count, const void* values) override {
    const Box box = box_at(start, count);
    const std::vector<int64_t> empty = empty_among(box.front());
    const std::span numbers(static_cast<const int64_t*>(values), count[0]);
    if (dataset == "nodes") {
      const auto is_inner = [&](int64_t node) { return tree_.nodes[node].children > 0; };
      stranded_ += std::ranges::count_if(numbers, is_inner) -
                   std::ranges::count_if(empty, is_inner, [&](int64_t row) { return numbers[row]; });
    } else if (dataset == "prediction") {
      std::vector<int64_t> predicted(numbers.begin(), numbers.end());
      for (const int64_t row : empty) predicted[row] = io::Classes::unlabelled;
      if (truth_ != nullptr) truth_->add(start[0], predicted);
      predictions_.write(*results_, box.front(), predicted);
    } else {
      const auto* const shares = static_cast<const double*>(values);
      std::vector<double> with_gaps(shares, shares + (empty.empty() ? 0 : volume(box)));
      for (const int64_t row : empty)
        std::fill_n(&with_gaps[row * tree_.classes], tree_.classes, std::nan(""));
      results_->write(0, box, reinterpret_cast<const std::byte*>(empty.empty() ? shares : with_gaps.data()));
    }
  }

  /// Collective.
  void close() {
    World& world = invocation_.world();
    const auto phase = world.timings().during(Phase::write);
    const std::vector<int64_t> stranded = world.all_gather(stranded_);
    if (const int64_t all = std::reduce(stranded.begin(), stranded.end()); all > 0) {
      invocation_.logger().notice(fmt::format(
          "{} met a node with no branch for the value, and got its majority class", counted(all, "row")));
    }
    results_->close([&] { return predictions_.table(axis_.first); });
  }

 private:
  /// Counted from the first of them.
  std::vector<int64_t> empty_among(Range rows) const {
    const Range numbers = rows.shifted(axis_.first);
    std::vector<int64_t> empty(std::ranges::lower_bound(axis_.empty_rows, numbers.begin),
                               std::ranges::lower_bound(axis_.empty_rows, numbers.end));
    for (int64_t& row : empty) row -= numbers.begin;
    return empty;
  }

  Invocation& invocation_;
  io::ReadTeam team_;
  const Tree& tree_;
  io::Classes classes_;
  const Array::Description& rows_;
  const Axis& axis_;
  TrueClasses* truth_;
  PredictionDataset predictions_;
  std::optional<io::Results> results_;
  int64_t stranded_ = 0;
};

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
  options.of_values = options.of_keys = io::Holding::own_rows;

  const auto reading = invocation.world().timings().during(Phase::read);
  const io::Model model = io::read_model(invocation.input(operands.front()));
  read_as_in_training(options, model.schema, invocation.logger());
  LabelledRows queries = open_queries(invocation, invocation.input(operands.back()), options, model.schema);
  queries.choose_rows(row_choice);
  const Array::Description& rows = queries.points->description();
  if (const std::vector<int64_t>& empty = rows.axes.front().empty_rows; !empty.empty())
    invocation.logger().notice(fmt::format("{}: no prediction for {} of empty cells", rows.label,
                                           counted(std::ssize(empty), "row")));
  const int64_t classes = model.tree().classes;
  invocation.output().expect_values(rows.shape[0]);
  invocation.output().expect_bytes(8 * static_cast<double>(rows.shape[0]) * static_cast<double>(classes + 1));

  std::optional<TrueClasses> truth;
  if (queries.labels) truth.emplace(invocation, io::Classes(model.classes), *queries.labels);

  io::ArraySource source(*queries.points, invocation.team());
  PredictOutput output(invocation, model, rows, truth ? &*truth : nullptr);
  const PredictOptions wanted{invocation.output().is_hdf5(), model.tree().algorithm == TreeAlgorithm::id3};
  const auto describe = [&] {
    return fmt::format("model: {} by {}, {}\nrows: {}, {} x {}, held as {}\n",
                       name_of(model.tree().algorithm), name_of(model.tree().criterion),
                       counted(model.tree().size(), "node"), rows.label, rows.shape[0], rows.shape[1],
                       rows.type.name());
  };
  if (!invocation.run_job([&] { model.trained.predict(invocation.context(), source, wanted, &output); },
                          describe))
    return;
  output.close();
  Json result{{"rows", rows.shape[0]}};
  // The matrix of very many classes is made only if it is asked for.
  if (truth && truth->score(result) && (arguments.has("report") || classes <= most_classes_shown)) {
    const std::vector<std::vector<int64_t>> counts = truth->confusion();
    if (arguments.has("report")) result["confusion"] = counts;
    if (classes <= most_classes_shown && invocation.world().is_root())
      show_confusion(invocation.logger(), counts, model.classes);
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
