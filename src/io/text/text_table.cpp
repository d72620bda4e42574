#include "src/io/text/text_table.hpp"

#include <fmt/format.h>

#include "src/io/tables/text_codes.hpp"
#include "src/io/text/table_layout.hpp"
#include "src/io/text/text_survey.hpp"

namespace rankwise::io {
namespace {

std::string delimiter_name(char delimiter) {
  switch (delimiter) {
    case ',': return "commas";
    case ';': return "semicolons";
    case '\t': return "tabs";
    case ' ': return "spaces";
    default: return fmt::format("'{}'", delimiter);
  }
}

class TextTable final : public Table {
 public:
  TextTable(const Source& source, const ReadOptions& options, const Console& console,
            const Conventions& conventions)
      : Table(source, options, CellReader(options, ',')),
        text_{{source.path, options.crew}, whole_lines, {}},
        keeps_all_(source.selection.empty() || (source.beside && source.beside->empty())),
        keeps_any_(conventions.reads_columns) {
    text_.arff = Arff::read(text_.file);
    text_.arff ? open_declared(*text_.arff, options) : open_plain(options, console, conventions);
    console.notice(fmt::format(
        "{}: {} of {}, {}{}", path_, counted(rows(), "row"), counted(columns(), "column"),
        columns() > 1 && !text_.arff ? "separated by " + delimiter_name(form_.delimiter) + ", " : "",
        text_.arff     ? "as it declares them"
        : has_header() ? "under a header"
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

  Features read_columns(const std::vector<int64_t>& wanted, const std::vector<bool>& as_text) const override {
    const std::vector<int64_t>& kept = survey_->kept_columns;
    Features features;
    std::vector<KeptNumbers::Pick> picks;
    bool are_integers = true;
    for (int64_t index = 0; index < std::ssize(wanted); ++index) {
      const int64_t column = wanted[index];
      if (!keeps(column) ||
          (as_text[index] && (!survey_->texts.contains(column) || profile(column).numbers > 0)))
        return Table::read_columns(wanted, as_text);
      picks.push_back({std::ranges::lower_bound(kept, column) - kept.begin()});
      are_integers = are_integers && profile(column).all_integers;
      if (as_text[index]) features.texts[index] = order_texts(column, picks.back().of_codes);
    }
    features.array = KeptNumbers::view(survey_->numbers, has_header() ? 1 : 0, std::move(picks),
                                       describe(wanted, are_integers ? type_of<int64_t> : type_of<double>));
    return features;
  }

 private:
  /// The texts of a kept column, and the place among them of each code that the survey has given.
  std::vector<std::string> order_texts(int64_t column, std::vector<int64_t>& of_codes) const {
    TextCodes all(declared_values(column));
    for (const std::string& text : survey_->texts.at(column)) of_codes.push_back(all.add(text));
    if (!has_header() && !read(first_.cells[column]).is_missing_text())
      of_codes.push_back(all.add(first_.cells[column]));
    TextCodes::Order order = std::move(all).order();
    for (int64_t& code : of_codes) code = order.place_of_code.front()[code];
    return std::move(order.texts);
  }

  /// Whether each column has a word in the record at `body`, and so is unlikely to hold numbers.
  std::vector<bool> start_with_words(Position body) const {
    std::vector<bool> are_words(first_.cells.size());
    Records records(text_.file, text_.dialect, {body});
    if (text_.arff || !records.next() || records.width() != std::ssize(are_words)) return are_words;
    for (size_t column = 0; column < are_words.size(); ++column)
      are_words[column] = read(records.cells()[column]).is_word();
    return are_words;
  }

  /// Those that the options may turn out to mean, once the header is known.
  ColumnsToKeep columns_worth_keeping(const ReadOptions& options, Position body) const {
    const Range all{0, keeps_any_ ? std::ssize(first_.cells) : 0};
    std::vector<bool> is_named(all.end);
    for (const std::vector<std::string>& items : {selection_, options.claimed}) {
      for (const std::string& item : items) {
        const std::optional<int64_t> named = parse_integer(item) ? std::nullopt : find_name(item);
        const auto [first, last] =
            named ? std::pair(*named, *named) : columns_by_position(item, all.end).value_or(std::pair(0, -1));
        for (int64_t column = std::max<int64_t>(first, 0); column <= last && column < all.end; ++column)
          is_named[column] = true;
      }
    }
    const std::vector<bool> are_words = start_with_words(body);
    ColumnsToKeep kept;
    for (int64_t column = 0; column < all.end; ++column) {
      if (is_named[column] || (keeps_all_ && !are_words[column])) kept.numbers.push_back(column);
      if (is_named[column]) kept.texts.push_back(column);
    }
    return kept;
  }

  /// A file with declarations has one layout, whatever the options say of other files.
  void open_declared(const Arff& arff, ReadOptions options) {
    options.decimal.reset();
    reader_ = CellReader(options, ',');
    first_ = {arff.names, arff.data.line - 1};
    form_.has_header = form_.header_is_certain = true;
    survey(options, arff.data);
    for (int64_t column = 0; column < columns(); ++column) {
      const Arff::Attribute& attribute = arff.attributes[column];
      profiles_[column].is_declared_text = attribute.is_text;
      profiles_[column].leading_zeros = false;
      if (!attribute.values.empty()) declared_[column] = attribute.values;
    }
  }

  void open_plain(const ReadOptions& options, const Console& console, const Conventions& conventions) {
    const TableLayout layout = find_layout(text_.file, options);
    text_.dialect = table_dialect(layout.delimiter);
    reader_ = CellReader(options, layout.delimiter);
    form_ = {layout.delimiter, layout.title_records > 0};

    Records records(text_.file, text_.dialect);
    records.skip_lines(options.skip_rows);
    for (int64_t title = 0; title < layout.title_records; ++title) records.next();
    const Position start = records.position();
    if (!records.next()) throw bad_input("{} holds no data", path_);
    if (!records.problem().empty()) throw error_at(records.line(), "{}", records.problem());
    first_ = {{records.cells().begin(), records.cells().end()}, records.line()};
    if (form_.has_title)
      console.notice(fmt::format("{}: skipped a title; the table starts at line {}", path_, first_.line));

    const TextFindings found = survey(options, records.position());
    form_.empty_rows = records.empty_rows() + found.empty_rows;
    may_be_ragged_ = static_cast<bool>(found.ragged);
    if (conventions.check) conventions.check(*this);
    refuse_ragged(found.ragged);
    warn_of_commented_rows(start, found.commented_rows, console);

    form_.has_header = options.header ? *options.header : is_first_record_header(options, conventions);
    form_.header_is_certain = options.header || (has_header() && is_first_record_header(options, {}));
    if (!has_header() && !options.header && layout.title_cells > 1 && layout.title_cells + 1 == columns()) {
      console.warning(
          fmt::format("{}: the title could name all columns but the first, as R writes it; if so, add a name "
                      "for that one",
                      path_));
    }
    if (!has_header()) take_first_record_as_row(start);
    if (options.header == true) warn_of_commented_header(start, console);
    warn_of_points_for_thousands(console);

    // A delimiter at the end of every line makes no column.
    while (columns() > 1 && profiles_.back().empty == rows() && first_.cells[columns() - 1].empty() &&
           (has_header() || std::ranges::count(conventions.widths, columns()) == 0))
      profiles_.pop_back();
  }

  TextFindings survey(const ReadOptions& options, Position body) {
    const std::string key = fmt::format("{}\n{}\n{}{}{}", path_, body.offset, text_.dialect.delimiter,
                                        options.decimal.value_or('?'), fmt::join(options.missing, "\n"));
    std::shared_ptr<const TextSurvey>& known = (*options.surveys)[key];
    if (!known)
      known = std::make_shared<TextSurvey>(
          survey_text(text_, reader_, first_.cells, body, columns_worth_keeping(options, body)));
    survey_ = known;
    stretches_ = known->stretches;
    part_starts_ = known->first_rows;
    profiles_ = known->profiles;
    return static_cast<const TextFindings&>(*known);
  }

  void refuse_ragged(const Sighting& ragged) const {
    if (!ragged) return;
    throw error_at(
        ragged.line, "{}, but line {} has {}, separated by {}; {}, or see --delimiter and --skip-rows",
        ragged.text(), first_.line, first_.cells.size(), delimiter_name(form_.delimiter),
        ragged.count == rows() && rows() > 1 ? "give every column a name, row names too" : "mend the line");
  }

  /// `found` lacks those above the first record.
  void warn_of_commented_rows(Position start, Sighting found, const Console& console) const {
    Records records(text_.file, text_.dialect, {start});
    records.on_comment = [&](int64_t line, std::string_view comment) {
      if (could_be_row(comment, form_.delimiter, reader_, columns(), true)) found.add(line, comment);
    };
    records.next();
    if (!found) return;
    console.warning(
        fmt::format("{}: skipped {} that could be data, such as {}; quote the first cell to keep a row",
                    place(found.line), counted(found.count, "comment"), found.quoted()));
  }

  /// NumPy's savetxt writes its header as a comment.
  void warn_of_commented_header(Position start, const Console& console) const {
    if (std::ranges::any_of(first_.cells, [&](const std::string& cell) { return read(cell).is_word(); }))
      return;
    int64_t comment_line = 0;
    Records records(text_.file, text_.dialect, {start});
    records.on_comment = [&](int64_t line, std::string_view /*comment*/) { comment_line = line; };
    records.next();
    if (comment_line == 0) return;
    console.warning(
        fmt::format("{}: these numbers are the header, since line {} is a comment; if that has the names, "
                    "delete its mark or give --header no",
                    place(first_.line), comment_line));
  }

  /// Where the comma is the decimal mark, "1.234" is over a thousand. Any other number with a point settles
  /// it.
  void warn_of_points_for_thousands(const Console& console) const {
    Sighting points;
    bool suggests_commas = form_.delimiter == ';';
    for (const ColumnProfile& profile : profiles_) {
      if (profile.is_text()) continue;
      suggests_commas = suggests_commas || profile.decimal_commas;
      if (profile.decimal_commas) continue;  // With points too, it is refused.
      if (profile.decimal_points.count > profile.could_be_thousands) return;
      points.merge(profile.decimal_points);
    }
    if (!points || !suggests_commas) return;
    console.warning(
        fmt::format("{}: {} is read with a decimal point; if points separate thousands, say --decimal ,",
                    place(points.line), points.quoted()));
  }

  void take_first_record_as_row(Position start) {
    stretches_.front().begin = start;
    for (size_t part = 1; part < part_starts_.size(); ++part) ++part_starts_[part];
    for (int64_t column = 0; column < columns(); ++column)
      profiles_[column].add(read(first_.cells[column]), first_.line, first_.cells[column]);
  }

  TextRows text_;
  bool keeps_all_;
  bool keeps_any_;
  std::shared_ptr<const TextSurvey> survey_;
  std::vector<Stretch> stretches_;
  bool may_be_ragged_ = false;
};

}  // namespace

TablePointer open_text_table(const Source& source, const ReadOptions& options, const Console& console,
                             const Table::Conventions& conventions) {
  return std::make_unique<TextTable>(source, options, console, conventions);
}

}  // namespace rankwise::io
