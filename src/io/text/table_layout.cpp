#include "src/io/text/table_layout.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "src/io/sources/limits.hpp"
#include "src/io/text/units_line.hpp"

namespace rankwise::io {
namespace {

constexpr size_t sampled_records = 200;
// Of a wide table, fewer are enough.
constexpr size_t sampled_cells = 1 << 18;
constexpr size_t most_titles = 20;

struct SampledRecord {
  std::vector<std::string> cells;
  std::vector<bool> are_quoted;
  int64_t line = 0;
  int64_t empty_rows_above = 0;
  Position end;
  std::string problem;
};

/// How the first record differs from the rows in width.
enum class HeaderFit { exact, lacks_row_names, lacks_last_delimiter, has_last_delimiter };

/// One way to read the first records.
class Reading {
 public:
  Reading(const TextFile& file, const ReadOptions& options, const Dialect& dialect, Position from)
      : dialect_(dialect), reader_(options, ';'), from_(from) {
    sample(file);
    profile_columns();
    while (titles_ < most_titles && titles_ + 1 < records_.size() && is_title(titles_)) ++titles_;
    if (titles_ + 1 < records_.size()) fit_ = fit_of(titles_);
  }

  char delimiter() const { return dialect_.delimiter; }
  size_t width() const { return width_; }
  bool is_empty() const { return records_.empty(); }

  /// Whether it cuts the header and every row into as many cells.
  bool fits() const {
    const auto is_whole = [&](const SampledRecord& record) {
      return record.cells.size() == width_ && record.problem.empty();
    };
    return cuts_most() &&
           std::ranges::all_of(std::span(records_).subspan(titles_ + (fit_ == HeaderFit::exact ? 0 : 1)),
                               is_whole);
  }
  bool cuts_most() const {
    const auto is_cut = [&](const SampledRecord& record) {
      return record.cells.size() > 1 && std::ranges::none_of(record.cells, [&](const std::string& cell) {
               return holds_several_numbers(cell);
             });
    };
    const std::span rows = std::span(records_).subspan(titles_);
    return width_ > 1 && 2 * std::ranges::count_if(rows, is_cut) >= std::ssize(rows);
  }
  bool has_numbers() const { return std::ranges::any_of(columns_, &ColumnProfile::holds_numbers); }
  int64_t columns_of_numbers() const {
    return std::ranges::count_if(columns_, &ColumnProfile::holds_numbers);
  }
  /// The lines that it has to explain away.
  size_t oddities() const { return titles_ + (fit_ == HeaderFit::lacks_row_names ? 1 : 0); }
  bool cuts_inside_quotes() const {
    const auto has_lone_quote = [](const std::string& cell) {
      return std::ranges::count(cell, '"') % 2 == 1;
    };
    return std::ranges::any_of(records_, [&](const SampledRecord& record) {
      return std::ranges::count_if(record.cells, has_lone_quote) > 1;
    });
  }
  /// Whether commas stand only inside numbers, as in "ash birch 0,5".
  bool has_only_decimal_commas() const {
    const auto is_plain = [&](const std::string& cell) {
      const size_t comma = cell.find(',');
      return comma == std::string::npos || (comma > 0 && comma + 1 < cell.size() && is_numeric(cell));
    };
    return std::ranges::all_of(records_, [&](const SampledRecord& record) {
      return record.cells.size() > 2 && std::ranges::all_of(record.cells, is_plain);
    });
  }
  bool starts_with_header() const { return fit_ != HeaderFit::exact || looks_like_header(records_[titles_]); }
  /// The start of the first record's own line, below any comments.
  int64_t first_line() const { return records_[titles_].line; }

  TableLayout layout(const TextFile& file, const ReadOptions& options,
                     const Table::Conventions& conventions) && {
    TableLayout layout{dialect_};
    if (records_.empty()) return layout;
    if (fit_ != HeaderFit::exact && !is_header_off_by_one(file, options, conventions)) {
      ++titles_;
      fit_ = HeaderFit::exact;
    }
    SampledRecord& first = records_[titles_];
    if (!first.problem.empty()) throw file.error_at(first.line, "{}", first.problem);
    if (conventions.names_ends && options.header == true && fit_ == HeaderFit::exact &&
        first.cells.size() != width_ &&
        std::ranges::all_of(first.cells, [&](const std::string& cell) { return is_numeric(cell); })) {
      // The size of a graph, which need not be as wide as its edges.
      first.cells.resize(width_);
      for (size_t column = 0; column < width_; ++column) first.cells[column] = std::to_string(column);
    }
    if (fit_ == HeaderFit::lacks_row_names) first.cells.insert(first.cells.begin(), "");
    if (fit_ != HeaderFit::exact) first.cells.resize(width_);

    size_t next = titles_ + 1;
    if (options.header != false && has_units(options, conventions)) layout.units_line = records_[next++].line;
    layout.has_title = titles_ > 0;
    layout.has_row_names = fit_ == HeaderFit::lacks_row_names;
    layout.empty_rows_above = first.empty_rows_above;
    layout.start = titles_ > 0 ? records_[titles_ - 1].end : from_;
    layout.is_header = fit_ != HeaderFit::exact || layout.units_line > 0;
    layout.body = records_[next - 1].end;
    if (next < records_.size()) layout.second = records_[next].cells;
    for (size_t column = 0; column < first.cells.size(); ++column)
      layout.are_quoted.push_back(is_quoted(column, next));
    layout.first = {std::move(first.cells), first.line};
    if (!comments_.empty() && comments_.begin()->first < first.line) {
      layout.first_comment = comments_.begin()->second;
      layout.commented_names =
          names_in(std::prev(comments_.lower_bound(first.line))->second, layout.first.cells.size());
    }
    return layout;
  }

 private:
  void sample(const TextFile& file) {
    std::map<size_t, size_t> rows_of_width;
    size_t usual_rows = 0;
    Records records(file, dialect_, {from_});
    records.on_comment = [&](int64_t line, std::string_view comment) {
      if (records_.size() <= most_titles) comments_[line] = comment;
    };
    while (records_.size() < sampled_records && (usual_rows < 3 || usual_rows * width_ < sampled_cells) &&
           records.next()) {
      if (records.has_too_many_cells()) throw file.error_at(records.line(), "{}", records.problem());
      SampledRecord& record = records_.emplace_back();
      record.cells.assign(records.cells().begin(), records.cells().end());
      for (int64_t cell = 0; cell < records.width(); ++cell)
        record.are_quoted.push_back(records.is_quoted(cell));
      record.line = records.line();
      record.end = records.position();
      record.empty_rows_above = records.empty_rows();
      record.problem = records.problem();
      // Of equally common widths, that of the later rows counts.
      if (const size_t count = ++rows_of_width[record.cells.size()]; count >= usual_rows) {
        usual_rows = count;
        width_ = record.cells.size();
      }
    }
  }

  /// Under any decimal mark.
  bool is_numeric(const std::string& text) const {
    const Cell cell = reader_.read(text);
    return cell.is_number() || cell.grouping != 0;
  }
  bool is_name(const std::string& text) const { return reader_.read(text).is_text() && !is_numeric(text); }

  /// By the later half of the records, which is past any title and header.
  void profile_columns() {
    columns_.resize(width_);
    if (records_.size() < 2) return;
    for (const SampledRecord& record :
         std::span(records_).subspan(std::min(records_.size() - 1, (records_.size() + 1) / 2))) {
      for (size_t column = 0; record.cells.size() == width_ && column < width_; ++column) {
        const std::string& text = record.cells[column];
        const Cell cell = reader_.read(text);
        columns_[column].add(cell.grouping != 0 ? Cell{Cell::Kind::integer} : cell, 0, text);
      }
    }
  }

  /// Whether a cell starts with two numbers side by side, and so was not cut where it should be.
  bool holds_several_numbers(const std::string& cell) const {
    if (cell.find_first_of(" \t") == std::string::npos || is_numeric(cell)) return false;
    Records parts(cell, {' '});
    return parts.next() && parts.width() > 1 && reader_.read(parts.cells()[0]).is_number() &&
           reader_.read(parts.cells()[1]).is_number();
  }

  bool looks_like_header(const SampledRecord& record) const {
    for (size_t column = 0; column < std::min(record.cells.size(), width_); ++column) {
      if (heads_values(record.cells[column], columns_[column], reader_)) return true;
    }
    return false;
  }

  /// Where no column holds numbers, names are what does not come again.
  bool is_header_at(size_t index) const {
    const std::vector<std::string>& cells = records_[index].cells;
    if (cells.size() + 1 < width_ || cells.size() > width_ + 1) return false;
    if (has_numbers()) return looks_like_header(records_[index]);
    const auto repeats = [&](const SampledRecord& row) {
      return !std::ranges::equal(row.cells, cells, std::not_equal_to()) && row.cells.size() == cells.size();
    };
    return std::ranges::count(cells, "") == 0 &&
           std::ranges::none_of(std::span(records_).subspan(index + 1), repeats);
  }

  bool has_one_cell(size_t index) const {
    return std::ranges::all_of(std::span(records_[index].cells).subspan(1), &std::string::empty);
  }

  /// A line that could be a row or the header is none, unless it is one cell above a header.
  bool is_title(size_t index) const {
    const SampledRecord& record = records_[index];
    if (!is_name(record.cells.front())) return false;
    const bool is_phrase = record.cells.front().find(' ') != std::string::npos;
    if (width_ == 1 && has_one_cell(index)) return is_phrase && looks_like_header(records_[index + 1]);
    if (record.cells.size() == width_) {
      if (!has_one_cell(index)) return false;
      size_t next = index + 1;
      while (next + 1 < records_.size() && has_one_cell(next) && is_name(records_[next].cells.front()))
        ++next;
      return (!has_one_cell(next) && is_header_at(next)) ||
             (is_phrase && columns_.front().holds_numbers() && !has_one_cell(records_.size() - 1));
    }
    const bool is_above_header = has_numbers() && is_header_at(index + 1);
    if (fit_of(index) != HeaderFit::exact)
      return is_above_header && !is_units_line(records_[index + 1].cells, columns_, reader_, true);
    return has_one_cell(index) || is_above_header || (looks_like_header(record) && !ends_like_a_row(record));
  }

  /// As one does whose first cell has the delimiter in it.
  bool ends_like_a_row(const SampledRecord& record) const {
    const auto suits = [&](const ColumnProfile& column, const std::string& cell) {
      return column.holds_numbers() == is_numeric(cell);
    };
    return record.cells.size() > width_ && !columns_.front().holds_numbers() &&
           std::equal(columns_.rbegin(), columns_.rend(), record.cells.rbegin(), suits);
  }

  HeaderFit fit_of(size_t index) const {
    const std::vector<std::string>& cells = records_[index].cells;
    const auto is_a_name = [&](const std::string& cell) { return is_name(cell); };
    const bool has_names = std::ranges::any_of(cells, is_a_name);
    if (cells.size() == width_ + 1 && cells.back().empty() && has_names && is_header_at(index))
      return HeaderFit::has_last_delimiter;
    if (cells.size() + 1 != width_) return HeaderFit::exact;
    const auto ends_empty = [](const SampledRecord& row) { return row.cells.back().empty(); };
    if (has_names && std::ranges::all_of(std::span(records_).subspan(index + 1), ends_empty))
      return HeaderFit::lacks_last_delimiter;
    return std::ranges::all_of(cells, is_a_name) || std::ranges::count(records_[index].are_quoted, false) == 0
               ? HeaderFit::lacks_row_names
               : HeaderFit::exact;
  }

  /// R's header has no cell above the names of the rows, which all differ. A title can look the same.
  bool is_header_off_by_one(const TextFile& file, const ReadOptions& options,
                            const Table::Conventions& conventions) const {
    if (options.header) return *options.header;
    if (fit_ != HeaderFit::lacks_row_names || is_quoted(0, titles_ + 1)) return true;
    const SampledRecord& first = records_[titles_];
    std::vector<std::string> names;
    bool count_up = true;
    for (const SampledRecord& row : std::span(records_).subspan(titles_ + 1)) {
      names.push_back(row.cells.front());
      count_up = count_up && names.back() == std::to_string(names.size());
    }
    if (std::set(names.begin(), names.end()).size() < names.size() || !columns_.front().all_integers)
      return false;
    if (width_ == 2 && (first.cells.front().find(' ') != std::string::npos ||
                        (delimiter() == ',' && columns_.front().holds_numbers())))
      return false;  // A phrase is a title, and one column with decimal commas is asked about later.
    if (conventions.names_ends) {
      if (conventions.names_ends(first.cells) ||
          (names.size() <= first.cells.size() && std::equal(names.begin(), names.end(), first.cells.begin())))
        return true;
      if (width_ == 2) return false;
    } else if (count_up || !columns_.front().holds_numbers()) {
      return true;
    }
    throw file.error_at(first.line,
                        "this could be a title, or name all columns but the first, as R writes it; say "
                        "--header no or --header yes");
  }

  bool is_quoted(size_t column, size_t first_row) const {
    bool any = false;
    for (const SampledRecord& row : std::span(records_).subspan(first_row)) {
      if (column >= row.cells.size() || !reader_.read(row.cells[column]).is_number()) continue;
      if (!row.are_quoted[column]) return false;
      any = true;
    }
    return any;
  }

  bool has_units(const ReadOptions& options, const Table::Conventions& conventions) const {
    // A word in a column that is said to be text is its first value.
    for (size_t column = 0;
         titles_ + 1 < records_.size() &&
         column < std::min(records_[titles_].cells.size(), records_[titles_ + 1].cells.size());
         ++column) {
      if (columns_[std::min(column, width_ - 1)].holds_numbers() &&
          records_[titles_ + 1].cells[column].size() == 1 &&
          std::ranges::count(options.as_text, records_[titles_].cells[column]) > 0)
        return false;
    }
    const auto is_a_number = [&](const std::string& cell) { return is_numeric(cell); };
    return titles_ + 2 < records_.size() && looks_like_header(records_[titles_]) &&
           std::ranges::none_of(records_[titles_].cells, is_a_number) &&
           is_units_line(records_[titles_ + 1].cells, columns_, reader_,
                         static_cast<bool>(conventions.names_ends));
  }

  /// As `numpy.savetxt` writes them, whose caller often puts commas between names above spaces.
  std::vector<std::string> names_in(std::string_view comment, size_t width) const {
    comment.remove_prefix(std::min(comment.find_first_not_of("#% \t"), comment.size()));
    const char mark = width == 1                                                          ? ' '
                      : delimiter() == ' ' && comment.find(',') != std::string_view::npos ? ','
                                                                                          : delimiter();
    Records cells(comment, {mark});
    if (!cells.next() || !cells.problem().empty()) return {};
    std::vector<std::string> names(cells.cells().begin(), cells.cells().end());
    const bool are_names = std::ranges::all_of(
        names, [&](const std::string& name) { return is_name(name) && !name.ends_with(':'); });
    const bool is_konect = names.front() == "sym" || names.front() == "asym" || names.front() == "bip";
    return are_names && !is_konect && names.size() == width &&
                   std::set(names.begin(), names.end()).size() == width
               ? names
               : std::vector<std::string>();
  }

  Dialect dialect_;
  CellReader reader_;
  Position from_;
  std::vector<SampledRecord> records_;
  std::map<int64_t, std::string> comments_;  ///< By line.
  size_t width_ = 0;                         ///< The commonest.
  std::vector<ColumnProfile> columns_;
  size_t titles_ = 0;
  HeaderFit fit_ = HeaderFit::exact;
};

Reading best_reading(const TextFile& file, const ReadOptions& options, const Table::Conventions& conventions,
                     Position from, std::string_view comment_marks) {
  const auto try_out = [&](char delimiter) {
    Dialect dialect = table_dialect(delimiter);
    dialect.comment_marks = comment_marks;
    return Reading(file, options, dialect, from);
  };
  if (options.delimiter) return try_out(*options.delimiter);
  // Words also fall apart at their spaces, so without numbers that reading gives way to any that fits.
  const auto flaws = [](const Reading& reading) {
    if (!reading.fits()) return std::tuple(true, false, false, size_t{0});
    return std::tuple(false, reading.cuts_inside_quotes(),
                      reading.delimiter() == ' ' && !reading.has_numbers(), reading.oddities());
  };
  Reading spaces = try_out(' ');
  std::optional<Reading> best;
  for (const char delimiter : {'\t', ';', '|', ','}) {
    if (delimiter == ',' && (options.decimal == ',' || spaces.has_only_decimal_commas()) &&
        !spaces.cuts_inside_quotes() && !best)
      continue;
    Reading reading = try_out(delimiter);
    if (!reading.cuts_most()) continue;
    // Pipes also stand inside identifiers, such as gi|123.
    const bool finds_more = best && best->delimiter() == '|' && flaws(reading) == flaws(*best) &&
                            reading.columns_of_numbers() > best->columns_of_numbers();
    if (!best || finds_more || flaws(reading) < flaws(*best)) best = std::move(reading);
  }
  if (best && (flaws(*best) <= flaws(spaces) || !spaces.has_numbers())) return std::move(*best);
  const bool has_columns = spaces.width() > 1 && (spaces.has_numbers() || conventions.names_ends ||
                                                  (spaces.fits() && spaces.oddities() == 0));
  // One column has nothing to separate, and its cells may have spaces.
  return has_columns ? std::move(spaces) : try_out('\t');
}

/// Past the first `lines` lines.
Position position_after(const TextFile& file, int64_t lines) {
  Records records(file, whole_lines);
  records.skip_lines(lines);
  return lines == 0 ? Position{} : records.position();
}

}  // namespace

TableLayout find_layout(const TextFile& file, const ReadOptions& given,
                        const Table::Conventions& conventions) {
  ReadOptions options = given;
  Position from = position_after(file, options.skip_rows);
  if (Records line(file, whole_lines, {from}); line.next()) {
    // Spreadsheets take their delimiter from such a line.
    const std::string_view text = line.cells().front();
    if (text.starts_with("sep=") && text.size() <= 5) {
      if (!options.delimiter) options.delimiter = text.size() == 5 ? text.back() : '\t';
      from = line.position();
    }
  }
  Reading reading = best_reading(file, options, conventions, from, table_dialect(',').comment_marks);
  if (options.comments == false && reading.is_empty())
    reading = best_reading(file, options, conventions, from, "");
  if (options.comments == false && !reading.is_empty()) {
    Dialect dialect = table_dialect(reading.delimiter());
    dialect.row_width = static_cast<int64_t>(reading.width());
    if (reading.starts_with_header()) from = position_after(file, reading.first_line() - 1);
    reading = Reading(file, options, dialect, from);
  }
  return std::move(reading).layout(file, options, conventions);
}

Dialect table_dialect(char delimiter) { return {delimiter, "#%", true, limits::columns}; }

}  // namespace rankwise::io
