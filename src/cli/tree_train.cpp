#include <nlohmann/json.hpp>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/labelled_rows.hpp"
#include "src/io/models/model.hpp"
#include "src/io/sources/labels.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/identifiers.hpp"
#include "src/io/tables/open_table.hpp"
#include "src/io/text/numbers.hpp"
#include "src/tree/train.hpp"

namespace rankwise::cli {
namespace {

using tree::Algorithm;
using tree::Criterion;

tree::Rules read_rules(const Arguments& arguments) {
  constexpr int64_t any = std::numeric_limits<int64_t>::max();
  const Algorithm algorithm =
      arguments.choice<Algorithm>("algorithm", {{"cart", Algorithm::cart}, {"id3", Algorithm::id3}})
          .value_or(Algorithm::cart);
  const auto criterion = arguments.choice<Criterion>(
      "criterion",
      {{"gini", Criterion::gini}, {"entropy", Criterion::entropy}, {"gain-ratio", Criterion::gain_ratio}});
  return tree::rules_of({algorithm, criterion, arguments.integer("max-depth", 0, any),
                         arguments.integer("min-samples-split", 2, any).value_or(2),
                         arguments.integer("min-samples-leaf", 1, any).value_or(1)});
}

/// Opens the attributes, and finds those that `--categorical` names.
class AttributeReader {
 public:
  AttributeReader(const Invocation& invocation, const io::Source& source, Algorithm algorithm)
      : source_(source),
        takes_only_categories_(algorithm == Algorithm::id3),
        logger_(invocation.logger()),
        categorical_(io::split_list(invocation.arguments().text("categorical").value_or(""))) {}

  io::Features open(const io::ReadOptions& options) {
    if (!io::is_table(io::kind_of(source_))) return io::array_features(source_, options, logger_);
    const io::TablePointer opened = io::open_value_table(source_, options, logger_);
    const io::Table& table = *opened;
    const std::vector<int64_t> named = table.find_columns(categorical_);
    const std::vector<int64_t> columns =
        io::without_identifiers(table, io::unclaimed_columns(table, options), named, logger_);
    for (const int64_t column : columns) in_table_.push_back(std::ranges::count(named, column) > 0 ? 1 : 0);
    if (!named.empty() && std::ranges::count(in_table_, 1) == 0)
      throw bad_input("{}: --categorical names only columns that are not used: {}", table.path(),
                      table.list_names(named));
    io::Features features = io::table_features(
        table, columns, [&](int64_t index) { return is_text(table, columns[index], in_table_[index] != 0); },
        logger_);
    features.array = io::narrowed(std::move(features.array), options.team);
    std::vector<int64_t> texts;
    for (const auto& [index, values] : features.texts) texts.push_back(columns[index]);
    logger_.notice(fmt::format("{}: using {}: {}", table.path(), counted(std::ssize(columns), "column"),
                               table.list_names(columns)));
    if (!texts.empty())
      logger_.notice(fmt::format("{}: text, and so categories: {}", table.path(), table.list_names(texts)));
    return features;
  }

  /// After `open`. Also true of text.
  std::vector<uint8_t> are_categories(const io::Schema& schema) const {
    std::vector<uint8_t> flags = in_table_.empty() ? in_array(schema) : in_table_;
    for (const auto& [column, texts] : schema.texts) flags[column] = 1;
    return flags;
  }

 private:
  bool is_text(const io::Table& table, int64_t column, bool is_named) const {
    const io::ColumnProfile& profile = table.profile(column);
    if (profile.is_named_numbers) return false;
    if (is_named) return profile.needs_text() || io::merging_spellings(table, column);
    if (takes_only_categories_ && (profile.words || profile.booleans > 0)) return true;
    if (!profile.is_declared_text && !profile.words) return profile.is_text() && table.selection().empty();
    if (profile.booleans == 0 || profile.numbers > 0) table.refuse_stray_words(column, "--categorical");
    return true;
  }

  std::vector<uint8_t> in_array(const io::Schema& schema) const {
    std::vector<uint8_t> flags(schema.width);
    for (const std::string& item : categorical_) {
      auto interval = io::columns_by_position(item, schema.width);
      for (int64_t column = 0; schema.has_names() && column < schema.width; ++column) {
        if (schema.name(column) == item) interval = {column, column};
      }
      if (!interval || interval->first < 0 || interval->second < interval->first ||
          interval->second >= schema.width)
        throw bad_input("{} has no column {}; its columns are 0-{}", schema.label, item, schema.width - 1);
      std::fill(flags.begin() + interval->first, flags.begin() + interval->second + 1, 1);
    }
    return flags;
  }

  const io::Source& source_;
  bool takes_only_categories_;
  const Logger& logger_;
  std::vector<std::string> categorical_;
  std::vector<uint8_t> in_table_;
};

/// `are_meant` tells the columns that the user knows to be categories.
void tell_of_many_values(const JobContext& context, const std::vector<uint8_t>& have_many,
                         const io::Schema& schema, const std::vector<uint8_t>& are_meant) {
  io::Occurrences found;
  for (int64_t column = 0; column < schema.width; ++column) {
    if (have_many[column] != 0 && are_meant[column] == 0) found.add(column, "");
  }
  if (!found) return;
  context.logger.notice(
      fmt::format("ID3 makes a category of every number, and column {} has more than {}{}; --algorithm cart "
                  "finds thresholds",
                  schema.name(found.line), tree::Attributes::many_values,
                  found.count > 1 ? fmt::format(", as do {} more columns", found.count - 1) : ""));
}

tree::Tree grow_from(const JobContext& context, const tree::Problem& problem, const TrainingRows& data,
                     const io::Classes& classes, const std::vector<uint8_t>& are_meant) {
  std::vector<uint32_t> of_rows(problem.rows);
  for (int64_t row = 0; row < problem.rows; ++row) of_rows[row] = classes.of_row(row);
  return tree::train(context, problem, *data.points, of_rows, [&](const std::vector<uint8_t>& have_many) {
    tell_of_many_values(context, have_many, data.schema, are_meant);
  });
}

void run_tree_train(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const tree::Rules rules = read_rules(arguments);
  const std::string operand = only_operand(arguments, "tree train");
  if (!arguments.has("label"))
    throw wrong_usage("tree train needs --label with the column of classes, such as --label last");
  if (!invocation.output().is_hdf5() && !invocation.is_dry_run())
    throw wrong_usage("tree train writes its model as HDF5; give -o MODEL.h5");
  const auto row_choice = RowChoice::read(arguments);

  const auto reading = invocation.world().timings().during(Phase::read);
  const io::Source source = invocation.input(operand);
  invocation.expect_heavy_work_on(source);
  AttributeReader reader(invocation, source, rules.algorithm);
  TrainingRows data =
      TrainingRows::open(invocation, source, read_options(invocation), "label",
                         [&](const io::ReadOptions& options) { return reader.open(options); });
  data.choose_rows(row_choice);
  data.skip_empty_rows(invocation.logger());
  const Array::Description& stored = data.points->description();
  const std::vector<uint8_t> are_meant = reader.are_categories(data.schema);
  tree::Problem problem = tree::state_problem(rules, stored, are_meant);

  const JobContext context = invocation.start(problem.core_seconds());
  problem.require_memory(context.world.size(), context.device.memory_limit());
  const io::Classes classes(data.labels.value(), context.stream().threads());
  problem.classes = classes.count();

  tree::Model model{{rules.algorithm, rules.criterion, problem.are_categories}, data.schema, classes.names()};
  if (invocation.is_dry_run()) {
    return invocation.finish_dry_run(
        fmt::format("{}: {} x {}, held as {}; classes: {}\nmethod: {} by {}\n{}", stored.label, problem.rows,
                    problem.columns(), stored.type.name(), problem.classes, model.algorithm_name(),
                    model.criterion_name(), problem.describe_plan(context.world.size())));
  }

  const auto computing = context.during(Phase::compute);
  model.tree = grow_from(context, problem, data, classes, are_meant);
  const auto writing = context.during(Phase::write);
  tree::write_model(context.world, invocation.output(), model);
  const int64_t depth = std::ssize(model.tree.levels()) - 1;
  context.logger.notice(fmt::format("the tree has {}, {} of them leaves, and depth {}",
                                    counted(model.tree.size(), "node"), model.tree.leaves(), depth));
  invocation.finish({{"nodes", model.tree.size()}, {"leaves", model.tree.leaves()}, {"depth", depth}});
}

}  // namespace

Command tree_train_command() {
  const OptionGroup own{
      "Tree",
      {{"label", "SEL", "the classes: a column or dataset of SOURCE, or another SOURCE"},
       {"algorithm", "cart|id3", "two children a node (default), or one for each value"},
       {"criterion", "NAME", "gini (cart's default), entropy (id3's default) or gain-ratio"},
       {"categorical", "SEL", "columns whose numbers are categories"},
       {"max-depth", "N", "no node lies deeper; the root is at 0"},
       {"min-samples-split", "N", "a node with fewer rows is a leaf (default 2)"},
       {"min-samples-leaf", "N", "no child has fewer rows (default 1)"}}};
  return {"tree train",
          "grow an exact decision tree",
          "SOURCE --label SEL -o MODEL.h5",
          source_help,
          "mpirun -n 4 rankwise tree train poker.data --label last --algorithm id3 -o model.h5",
          {own, options_for_arrays()},
          run_tree_train,
          {".h5", ".hdf5", ".nc"}};
}

}  // namespace rankwise::cli
