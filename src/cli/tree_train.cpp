#include <nlohmann/json.hpp>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/labelled_rows.hpp"
#include "src/io/arrays/array_source.hpp"
#include "src/io/models/model.hpp"
#include "src/io/sources/labels.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/identifiers.hpp"
#include "src/io/tables/open_table.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {
namespace {

TreeOptions read_tree_options(const Arguments& arguments) {
  constexpr int64_t any = std::numeric_limits<int64_t>::max();
  const TreeAlgorithm algorithm =
      arguments
          .choice<TreeAlgorithm>("algorithm", {{"cart", TreeAlgorithm::cart}, {"id3", TreeAlgorithm::id3}})
          .value_or(TreeAlgorithm::cart);
  const auto criterion =
      arguments.choice<TreeCriterion>("criterion", {{"gini", TreeCriterion::gini},
                                                    {"entropy", TreeCriterion::entropy},
                                                    {"gain-ratio", TreeCriterion::gain_ratio}});
  if (algorithm == TreeAlgorithm::id3 && criterion == TreeCriterion::gini)
    throw arguments.unsuitable("criterion", "entropy or gain-ratio with id3");
  return {algorithm, criterion, arguments.integer("max-depth", 0, any),
          arguments.integer("min-samples-split", 2, any).value_or(2),
          arguments.integer("min-samples-leaf", 1, any).value_or(1)};
}

/// Opens the attributes, and finds those that `--categorical` names.
class AttributeReader {
 public:
  AttributeReader(const Invocation& invocation, const io::Source& source, TreeAlgorithm algorithm)
      : source_(source),
        takes_only_categories_(algorithm == TreeAlgorithm::id3),
        logger_(invocation.logger()),
        categorical_(io::split_list(invocation.arguments().text("categorical").value_or(""))) {}

  io::Features open(io::ReadOptions options) {
    options.of_values = io::Holding::own_rows;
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

  /// After `open`. Those of text are among them.
  std::vector<int64_t> categorical(const io::Schema& schema) const {
    const std::vector<uint8_t> are_named = in_table_.empty() ? in_array(schema) : in_table_;
    std::vector<int64_t> columns;
    for (int64_t column = 0; column < schema.width; ++column) {
      if (are_named[column] != 0 || schema.texts.contains(column)) columns.push_back(column);
    }
    return columns;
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

void run_tree_train(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  TreeOptions options = read_tree_options(arguments);
  const std::string operand = only_operand(arguments, "tree train");
  if (!arguments.has("label"))
    throw wrong_usage("tree train needs --label with the column of classes, such as --label last");
  if (!invocation.output().is_hdf5() && !invocation.is_dry_run())
    throw wrong_usage("tree train writes its model as HDF5; give -o MODEL.h5");
  const auto row_choice = RowChoice::read(arguments);

  const auto reading = invocation.world().timings().during(Phase::read);
  const io::Source source = invocation.input(operand);
  invocation.expect_heavy_work_on(source);
  AttributeReader reader(invocation, source, options.algorithm);
  TrainingRows data = TrainingRows::open(invocation, source, read_options(invocation), "label",
                                         [&](const io::ReadOptions& how) { return reader.open(how); });
  data.choose_rows(row_choice);
  data.skip_empty_rows(invocation.logger());
  const Array::Description& stored = data.points->description();
  options.categorical = reader.categorical(data.schema);
  const io::Classes classes(data.labels.value(), invocation.threads());
  options.classes = classes.count();

  io::ArraySource rows(*data.points, invocation.team());
  rows.names.column = [&](int64_t column) { return data.schema.name(column); };
  const std::unique_ptr<rankwise::Source> labels = classes.as_source();
  std::optional<TreeModel> trained;
  const auto describe = [&] {
    return fmt::format("{}: {} x {}, held as {}; classes: {}\n", stored.label, stored.shape[0],
                       stored.shape[1], stored.type.name(), classes.count());
  };
  if (!invocation.run_job([&] { trained = train_tree(invocation.context(), rows, *labels, options); },
                          describe))
    return;

  const auto writing = invocation.world().timings().during(Phase::write);
  io::write_model(invocation.world(), invocation.output(), {*trained, data.schema, classes.names()});
  const int64_t leaves = trained->leaves();
  const int64_t depth = trained->depth();
  invocation.logger().notice(fmt::format("the tree has {}, {} of them leaves, and depth {}",
                                         counted(trained->nodes(), "node"), leaves, depth));
  invocation.finish({{"nodes", trained->nodes()}, {"leaves", leaves}, {"depth", depth}});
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
