#include "src/io/text/text_table.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "kernels/primitives/missing.hpp"
#include "src/io/coordinates/calendar_parts.hpp"
#include "src/io/tables/decimal_mark.hpp"
#include "src/io/tables/header.hpp"
#include "src/io/text/table_layout.hpp"
#include "src/io/text/text_survey.hpp"
#include "src/io/text/timestamps.hpp"

namespace rankwise::io {
namespace {

std::string delimiter_name(char delimiter) {
  switch (delimiter) {
    case ',': return "commas";
    case ';': return "semicolons";
    case '\t': return "tabs";
    case ' ': return "spaces";
    case '|': return "pipes";
    default: return fmt::format("'{}'", delimiter);
  }
}

class TextTable final : public Table {
 public:
  TextTable(const Source& source, const ReadOptions& options, const Logger& logger,
            const Conventions& conventions)
      : Table(source, options, CellReader(options, ',')),
        text_{options.text_file(source.path), whole_lines, {}},
        keeps_all_(source.selection.empty() || (source.beside && source.beside->empty())),
        keeps_any_(conventions.reads_columns) {
    options.use->has_read_text = true;
    text_.arff = Arff::read(text_.file);
    text_.arff ? open_declared(*text_.arff, options) : open_plain(options, logger, conventions);
    logger.notice(fmt::format(
        "{}: {} of {}, {}{}", path_, counted(rows() + std::ssize(empty_rows_), "row"),
        counted(columns(), "column"),
        columns() > 1 && !text_.arff ? "separated by " + delimiter_name(form_.delimiter) + ", " : "",
        text_.arff                  ? "as it declares them"
        : form_.names_are_commented ? "named by the comment above them"
        : has_header()              ? "under a header"
                                    : "without a header"));
  }

  std::string place(int64_t line) const override { return text_.file.place(line); }

  void visit_rows(int64_t part, const std::vector<int64_t>& /*columns*/,
                  const RowVisitor& visit) const override {
    const auto changed = [&] { return bad_input("{} has changed while it was being read", path_); };
    int64_t left = rows_of(part).size();
    Records records(text_.file, text_.dialect, stretches_[part]);
    text_.visit(records, [&](int64_t line, Cells cells) {
      if (left-- == 0 || (!may_be_ragged_ && cells.size() != first_.cells.size())) throw changed();
      visit(line, cells);
    });
    if (left != 0) throw changed();
  }

  bool keeps(int64_t column) const override {
    return std::ranges::binary_search(survey_->kept_columns, column);
  }

  CodedColumns read_own_rows(const std::vector<int64_t>& wanted,
                             const std::vector<bool>& as_text) const override {
    const std::vector<int64_t>& kept = survey_->kept_columns;
    const auto has_coded_booleans = [&](int64_t column) {
      return profile(column).booleans > 0 && std::ranges::binary_search(survey_->text_columns, column);
    };
    for (size_t index = 0; index < wanted.size(); ++index) {
      const int64_t column = wanted[index];
      const bool has_codes = survey_->texts.contains(column) && profile(column).numbers == 0 &&
                             std::ranges::count(wanted, column) == 1;
      if (!keeps(column) || ((as_text[index] || has_coded_booleans(column)) && !has_codes))
        return Table::read_own_rows(wanted, as_text);
    }
    CodedColumns features;
    std::vector<KeptNumbers::Pick> picks;
    bool are_integers = true;
    for (int64_t index = 0; index < std::ssize(wanted); ++index) {
      const int64_t column = wanted[index];
      picks.push_back({std::ranges::lower_bound(kept, column) - kept.begin()});
      are_integers = are_integers && profile(column).all_integers;
      if (!as_text[index] && !has_coded_booleans(column)) continue;
      TextList first;
      if (!first_row_.empty() && !read(first_row_[column]).is_missing_text())
        first.push_back(first_row_[column]);
      std::vector<TextList> lists = std::move(survey_->texts.extract(column).mapped());
      lists.insert(lists.begin(), std::move(first));
      if (as_text[index]) {
        CodedTexts coded = make_dictionary(team_, parts(), std::move(lists), order_of(column));
        features.texts[index] = std::move(coded.texts);
        picks.back().of_codes = std::move(coded.codes);
      } else {
        for (const TextList& list : lists) picks.back().of_codes.push_back(values_of(list));
      }
    }
    const bool starts_with_first_record = !first_row_.empty() && team_.own(parts()).begin == 0;
    features.array = KeptNumbers::view(
        survey_->numbers, (starts_with_first_record ? 0 : 1) - own_rows().begin, std::move(picks),
        describe_own_rows(wanted, are_integers ? type_of<int64_t> : type_of<double>,
                          survey_->numbers->is_spilled()));
    return features;
  }

 private:
  std::vector<int64_t> values_of(const TextList& booleans) const {
    std::vector<int64_t> values;
    for (const std::string& text : booleans.strings())
      values.push_back(read(text).has_value() ? read(text).integer : missing_value<int64_t>());
    return values;
  }

  /// Those that the options may turn out to mean, once the header is known.
  ColumnsToKeep columns_worth_keeping(const ReadOptions& options, const TableLayout& layout) const {
    const Range all{0, keeps_any_ ? std::ssize(first_.cells) : 0};
    const auto named_by = [&](const std::vector<std::string>& items) {
      std::vector<bool> is_named(all.end);
      for (const std::string& item : items) {
        const int64_t commented =
            std::ranges::find(layout.commented_names, item) - layout.commented_names.begin();
        const int64_t named = commented < std::ssize(layout.commented_names) ? commented
                              : parse_integer(item)                          ? -1
                                                                             : find_name(item).value_or(-1);
        const auto [first, last] = named >= 0 ? std::pair(named, named)
                                              : columns_by_position(item, all.end).value_or(std::pair(0, -1));
        for (int64_t column = std::max<int64_t>(first, 0); column <= last && column < all.end; ++column)
          is_named[column] = true;
      }
      return is_named;
    };
    const std::vector<bool> is_selected = named_by(selection_);
    std::vector<std::string> claimed = options.claimed;
    claimed.insert(claimed.end(), options.foreseen.begin(), options.foreseen.end());
    for (const RowTest& test : options.tests) {
      // Times are parsed apart, and are nearly all different texts.
      if (!iso_seconds(test.value)) claimed.push_back(test.name);
    }
    const std::vector<bool> is_claimed = named_by(claimed);
    // A column that starts with a word is unlikely to hold numbers.
    const auto starts_with_word = [&](int64_t column) {
      return std::ssize(layout.second) == all.end && read(layout.second[column]).is_word();
    };
    ColumnsToKeep kept;
    for (int64_t column = 0; column < all.end; ++column) {
      const bool is_named = is_selected[column] || is_claimed[column];
      if (is_named || (keeps_all_ && !starts_with_word(column))) kept.numbers.push_back(column);
      if (is_named) kept.texts.push_back(column);
      if (is_selected[column]) kept.selected.push_back(column);
    }
    return kept;
  }

  /// Those that no option names, under a header that is certain.
  std::vector<int64_t> needless_columns(const ReadOptions& options, const TableLayout& layout) const {
    if (!options.uses_only_named_columns || keeps_all_ || !keeps_any_ || text_.arff ||
        options.header == false || layout.has_title || !layout.first_comment.empty() ||
        !layout.commented_names.empty() || first_.cells.back().empty())
      return {};
    std::vector<std::string> names = selection_;
    for (const auto* items : {&options.claimed, &options.ignore, &options.as_text, &options.as_numbers})
      names.insert(names.end(), items->begin(), items->end());
    for (const RowTest& test : options.tests) names.push_back(test.name);
    std::ranges::copy_if(options.foreseen, std::back_inserter(names),
                         [&](const std::string& name) { return find_name(name).has_value(); });
    std::vector<int64_t> named;
    for (const std::string& name : names) {
      std::optional<int64_t> column = find_name(name);
      if (!column && PartName::parse(name)) column = find_name(name.substr(0, name.rfind('.')));
      if (!column || parse_integer(name)) return {};
      named.push_back(*column);
    }
    std::vector<int64_t> all(first_.cells.size());
    std::iota(all.begin(), all.end(), 0);
    return without(std::move(all), std::move(named));
  }

  /// Whether nothing that was found makes other columns matter.
  static bool speaks_for_itself(const TextSurvey& survey) {
    return survey.total_line == 0 && !survey.has_wide_comment && !survey.ragged &&
           std::ranges::none_of(survey.profiles, [](const ColumnProfile& column) {
             return column.groupings != 0 || column.doubtful_points + column.doubtful_commas > 0 ||
                    column.decimal_commas || (column.words && column.numbers > 0);
           });
  }

  /// A file with declarations has one layout, whatever the options say of other files.
  void open_declared(const Arff& arff, ReadOptions options) {
    options.decimal.reset();
    reader_ = CellReader(options, ',');
    first_ = {arff.names, arff.data.line - 1};
    form_.has_header = form_.header_is_certain = true;
    survey(options, {.dialect = whole_lines, .body = arff.data});
    for (int64_t column = 0; column < columns(); ++column) {
      const Arff::Attribute& attribute = arff.attributes[column];
      profiles_[column].is_declared_text = attribute.is_text;
      profiles_[column].leading_zeros = false;
      if (!attribute.values.empty()) declared_[column] = attribute.values;
    }
  }

  void open_plain(ReadOptions options, const Logger& logger, const Conventions& conventions) {
    const TableLayout layout = find_layout(text_.file, options, conventions);
    text_.dialect = layout.dialect;
    reader_ = CellReader(options, layout.dialect.delimiter);
    form_ = {.delimiter = layout.dialect.delimiter,
             .has_title = layout.has_title,
             .first_comment = layout.first_comment};
    if (layout.first.cells.empty())
      throw bad_input("{} holds no data{}", path_,
                      options.comments ? "" : "; if its lines start with # or %, give --comments no");
    first_ = layout.first;
    second_ = layout.second;
    if (form_.has_title)
      logger.notice(fmt::format("{}: skipped a title; the table starts at line {}", path_, first_.line));
    if (layout.has_row_names)
      logger.notice(
          fmt::format("{}: the header is one cell short, so the first column names the rows", path_));
    if (layout.units_line > 0)
      logger.notice(fmt::format("{}: skipped a line of units", place(layout.units_line)));

    survey(options, layout);
    if (!options.decimal) settle_decimal(options, layout, logger);
    may_be_ragged_ = static_cast<bool>(survey_->ragged);
    if (conventions.check) conventions.check(*this);
    refuse_ragged(survey_->ragged);
    take_header(options, layout, conventions);
    if (!options.comments && (survey_->has_wide_comment || !layout.first_comment.empty()))
      refuse_commented_rows(layout.start);
    note_empty_rows();
    if (!first_row_.empty()) form_.empty_rows += layout.empty_rows_above;
    form_.total_line = survey_->total_line;
    for (int64_t column = 0; column < columns(); ++column)
      profiles_[column].is_quoted = layout.are_quoted[column];

    // A delimiter at the end of every line makes no column.
    while (columns() > 1 && profiles_.back().empty == rows() && first_.cells[columns() - 1].empty() &&
           (has_header() || std::ranges::count(conventions.widths, columns()) == 0))
      profiles_.pop_back();
  }

  void survey(const ReadOptions& options, const TableLayout& layout) {
    const std::string key = fmt::format("{}\n{} {} {}{}{}{}", path_, layout.body.offset, first_.cells.size(),
                                        text_.dialect.delimiter, options.decimal.value_or('?'),
                                        options.decimal_is_inferred, fmt::join(options.missing, "\n"));
    std::shared_ptr<const TextSurvey>& known = (*options.surveys)[key];
    const auto pass_over = [&](const std::vector<int64_t>& columns) {
      ColumnsToKeep kept = columns_worth_keeping(options, layout);
      kept.passed_over = without(columns, kept.numbers);
      known.reset();
      known = std::make_shared<TextSurvey>(
          survey_text(text_, reader_, first_.cells, layout.body, std::move(kept)));
    };
    const std::vector<int64_t> needless = needless_columns(options, layout);
    if (!known) pass_over(needless);
    if (!known->passed_over.empty() &&
        !(std::ranges::includes(needless, known->passed_over) && speaks_for_itself(*known)))
      pass_over({});
    survey_ = known;
    stretches_ = known->stretches;
    part_starts_ = known->first_rows;
    profiles_ = known->profiles;
  }

  /// Thousands marks are read in a second survey, once the first has shown the decimal mark.
  void settle_decimal(ReadOptions& options, const TableLayout& layout, const Logger& logger) {
    std::vector<ColumnProfile> with_first = profiles_;
    for (int64_t column = 0; column < columns() && !layout.is_header; ++column) {
      const Cell cell = read(first_.cells[column]);
      if (cell.is_number() || cell.grouping != 0 || cell.could_be_thousands)
        with_first[column].add(cell, first_.line, first_.cells[column]);
    }
    options.decimal = evident_decimal(with_first);
    if (!options.decimal) return;
    options.decimal_is_inferred = true;
    logger.notice(fmt::format("{}: numbers have thousands marks, and the decimal mark is '{}'", path_,
                              *options.decimal));
    reader_ = CellReader(options, form_.delimiter);
    survey(options, layout);
  }

  void refuse_ragged(const Occurrences& ragged) const {
    if (!ragged) return;
    throw error_at(ragged.line,
                   "{}, but line {} has {}, separated by {}; {}, or see --delimiter and --skip-rows",
                   ragged.text(), first_.line, first_.cells.size(), delimiter_name(form_.delimiter),
                   ragged.count == rows() && rows() > 1 ? "give every column a name" : "mend the line");
  }

  void take_header(const ReadOptions& options, const TableLayout& layout, const Conventions& conventions) {
    const bool has_names_above = !layout.commented_names.empty() && options.header != false;
    const HeaderVerdict verdict = layout.is_header
                                      ? HeaderVerdict{true, true}
                                      : judge_header(*this, options, conventions, has_names_above);
    // `--header yes` may mean the comment.
    const bool means_comment =
        has_names_above && !verdict.is_header && verdict.doubt.empty() &&
        std::ranges::none_of(first_.cells, [&](const std::string& cell) { return read(cell).is_word(); });
    if (!options.header && !verdict.doubt.empty())
      throw error_at(first_.line, "{}; say --header yes if it is no row of data, or else --header no",
                     verdict.doubt);
    form_.has_header = options.header && !means_comment ? *options.header : verdict.is_header;
    form_.header_is_certain = options.header || verdict.is_certain;
    if (has_header()) return;

    first_row_ = first_.cells;
    stretches_.front().begin = layout.start;
    for (size_t part = 1; part < part_starts_.size(); ++part) ++part_starts_[part];
    for (int64_t column = 0; column < columns(); ++column)
      profiles_[column].add(read(first_row_[column]), first_.line, first_row_[column]);
    if (!has_names_above) return;
    name_columns(layout.commented_names);
    form_.has_header = form_.names_are_commented = form_.header_is_certain = true;
  }

  /// Under a first column of text, a line such as "#1001,5" could be either.
  void refuse_commented_rows(Position start) const {
    if (profile(0).numbers > profile(0).words.count) return;
    Records records(text_.file, text_.dialect, {start});
    records.on_comment = [&](int64_t line, std::string_view comment) {
      const std::vector<std::string> cells = cells_of_comment(comment, form_.delimiter);
      if (std::ssize(cells) != columns() || (line < first_.line && first_row_.empty())) return;
      bool has_number = false;
      for (int64_t column = 1; column < columns(); ++column) {
        if (heads_values(cells[column], profile(column), reader_)) return;
        has_number = has_number || read(cells[column]).is_number();
      }
      if (line < first_.line && !has_number && (comment.size() < 2 || comment[1] == ' ')) return;
      throw error_at(
          line, "{} could be a comment or a row; say --comments yes to skip such lines, or --comments no",
          excerpt(comment));
    };
    while (records.next() && survey_->has_wide_comment) {
    }
  }

  void note_empty_rows() {
    form_.empty_rows = std::ssize(survey_->empty_rows);
    for (const int64_t above : survey_->empty_rows) {
      const int64_t rows_above = above + (first_row_.empty() ? 0 : 1);
      if (rows_above < rows()) empty_rows_.push_back(rows_above + std::ssize(empty_rows_));
    }
  }

  TextRows text_;
  std::vector<std::string> first_row_;  ///< The first record, unless it is the header.
  bool keeps_all_;
  bool keeps_any_;
  std::shared_ptr<const TextSurvey> survey_;
  std::vector<Stretch> stretches_;
  bool may_be_ragged_ = false;
};

}  // namespace

bool is_surveyed(const std::string& path, const ReadOptions& options) {
  const auto next = options.surveys->lower_bound(path + '\n');
  return next != options.surveys->end() && next->first.starts_with(path + '\n');
}

TablePointer open_text_table(const Source& source, const ReadOptions& options, const Logger& logger,
                             const Table::Conventions& conventions) {
  return std::make_unique<TextTable>(source, options, logger, conventions);
}

}  // namespace rankwise::io
