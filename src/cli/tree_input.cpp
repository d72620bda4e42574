#include "src/cli/tree_input.hpp"

#include "src/cli/common_options.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/identifiers.hpp"
#include "src/io/tables/open_table.hpp"

namespace rankwise::cli {
namespace {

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
    const auto is_named = [&](int64_t index) { return std::ranges::count(named, columns[index]) > 0; };
    for (int64_t index = 0; index < std::ssize(columns); ++index) {
      if (is_named(index)) in_table_.push_back(index);
    }
    if (!named.empty() && in_table_.empty())
      throw bad_input("{}: --categorical names only columns that are not used: {}", table.path(),
                      table.list_names(named));
    io::Features features = io::table_features(
        table, columns, [&](int64_t index) { return is_text(table, columns[index], is_named(index)); },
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
    return categorical_columns(schema, categorical_, in_table_);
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

  const io::Source& source_;
  bool takes_only_categories_;
  const Logger& logger_;
  std::vector<std::string> categorical_;
  std::vector<int64_t> in_table_;
};

/// Each split sets one category apart, so a tree may get a level for each, and a level is a pass over its
/// rows.
void tell_of_many_categories(const Logger& logger, const io::Schema& schema) {
  constexpr int64_t many = 2000;
  for (const auto& [column, texts] : schema.texts) {
    if (std::ssize(texts) > many)
      logger.notice(fmt::format(
          "column {} has {} categories, and a tree may take a level for each; see --ignore and --max-depth",
          schema.name(column), texts.size()));
  }
}

}  // namespace

TreeInput TreeInput::open(const Invocation& invocation, const std::string& operand,
                          const std::string& answer_option, TreeAlgorithm algorithm) {
  const Arguments& arguments = invocation.arguments();
  const auto row_choice = RowChoice::read(arguments);
  const auto reading = invocation.world().timings().during(Phase::read);
  const io::Source source = invocation.input(operand);
  invocation.expect_heavy_work_on(source);
  io::ReadOptions options = read_options(invocation);
  std::vector<io::KeyArray> weights;
  if (arguments.has("weights")) {
    options.foreseen = {arguments.text(answer_option).value_or("")};
    weights = open_beside_values(invocation, "weights", io::KeyType::numbers, source, options);
  }
  AttributeReader reader(invocation, source, algorithm);
  TreeInput input{TrainingRows::open(invocation, source, options, answer_option,
                                     [&](const io::ReadOptions& how) { return reader.open(how); }),
                  {}};
  if (!weights.empty())
    input.beside = one_for_each_row(std::move(weights), "weights", *input.points, options);
  input.choose_rows(row_choice);
  input.skip_empty_rows(invocation.logger());
  input.categorical = reader.categorical(input.schema);
  if (algorithm == TreeAlgorithm::cart && !arguments.has("max-depth"))
    tell_of_many_categories(invocation.logger(), input.schema);
  return input;
}

}  // namespace rankwise::cli
