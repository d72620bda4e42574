#include "src/io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <numeric>

#include "src/io/numbers.hpp"

namespace rankwise::io {
namespace {

std::string describe(char delimiter) {
  switch (delimiter) {
    case ',': return "commas";
    case ';': return "semicolons";
    case '\t': return "tabs";
    case ' ': return "spaces";
    default: return fmt::format("'{}'", delimiter);
  }
}

/// A file with declarations has one layout, whatever the options say of other files.
ReadOptions settled(const TextFile& file, const ReadOptions& options) {
  if (file.declared.empty()) return options;
  return {true, ',', std::nullopt, 0, options.missing, options.ignore, options.claimed};
}

}  // namespace

Table::Table(const TextFile& file, const Source& source, const ReadOptions& options, const Console& console,
             const Conventions& conventions)
    : file_(file),
      selection_(source.selection),
      layout_(file.declared.empty() ? find_layout(file, options) : TableLayout{}),
      reader_(settled(file, options), layout_.delimiter),
      body_(table_records(file, settled(file, options), layout_)) {
  const Records from_first = body_;
  if (!body_.next()) throw bad_input("{} holds no data", file.path);
  if (!body_.problem().empty()) throw file.error_at(body_.line(), "{}", body_.problem());
  first_ = {{body_.cells().begin(), body_.cells().end()}, body_.line()};
  if (layout_.title_records > 0) {
    console.notice(fmt::format("{}: skipped a title; the table starts at line {}", file.path, first_.line));
  }

  profile_body();
  if (conventions.check) conventions.check(*this);
  if (ragged_) {
    throw file.error_at(
        ragged_.line, "{}, but line {} has {}, separated by {}; {}, or see --delimiter and --skip-rows",
        ragged_.text, first_.line, first_.cells.size(), describe(layout_.delimiter),
        ragged_.count == rows_ && rows_ > 1 ? "give every column a name, row names too" : "mend the line");
  }

  if (commented_rows_) {
    console.warning(fmt::format(
        "{}, line {}: skipped {} that could be data, such as {}; quote the first cell to keep a row",
        file.path, commented_rows_.line, counted(commented_rows_.count, "comment"),
        excerpt(commented_rows_.text)));
  }
  const std::optional<bool> stated = settled(file, options).header;
  has_header_ = stated ? *stated : first_record_is_header(options, conventions);
  apply_declarations();
  if (!has_header_ && !stated && layout_.title_cells > 1 && layout_.title_cells + 1 == columns()) {
    console.warning(fmt::format(
        "{}: the title could name all columns but the first, as R writes it; if so, add a name for that one",
        file.path));
  }
  if (!has_header_) {
    body_ = from_first;
    ++rows_;
    for (int64_t column = 0; column < columns(); ++column) {
      profiles_[column].add(read(first_.cells[column]), first_.line, first_.cells[column]);
    }
  }
  // A delimiter at the end of every line makes no column.
  while (columns() > 1 && profiles_.back().filled == 0 && first_.cells[columns() - 1].empty() &&
         (has_header_ || std::ranges::count(conventions.widths, columns()) == 0))
    profiles_.pop_back();

  if (rows_ == 0) throw bad_input("{} holds a header and no data", file.path);
  console.notice(fmt::format("{}: {} of {}, {}{}", file.path, counted(rows_, "row"),
                             counted(columns(), "column"),
                             columns() > 1 ? "separated by " + describe(layout_.delimiter) + ", " : "",
                             has_header_ ? "under a header" : "without a header"));
}

void Table::apply_declarations() {
  for (size_t column = 0; column < file_.declared.size(); ++column) {
    profiles_[column].is_declared_text = file_.declared[column].is_text;
    profiles_[column].leading_zeros = false;
  }
}

void Table::profile_body() {
  profiles_.resize(first_.cells.size());
  Records records = body_;
  note_rows_among_comments(records);
  for (; records.next(); ++rows_) {
    note_rows_among_comments(records);
    if (!records.problem().empty()) throw file_.error_at(records.line(), "{}", records.problem());
    if (records.width() != columns()) ragged_.add(records.line(), counted(records.width(), "cell"));
    for (int64_t column = 0; column < std::min(columns(), records.width()); ++column) {
      const std::string_view text = records.cells()[column];
      profiles_[column].add(read(text), records.line(), text);
    }
  }
  note_rows_among_comments(records);
  empty_rows_ = records.empty_rows();
}

/// Such as a row whose first cell is an id like #1001.
void Table::note_rows_among_comments(const Records& records) {
  for (const auto& [line, text] : records.comments()) {
    Records row(text, layout_.delimiter, "");
    const auto is_number = [&](std::string_view cell) { return read(cell).is_number(); };
    const bool stands_apart = text.size() < 2 || text[1] == ' ' || text[1] == '\t';
    if (!stands_apart && row.next() && row.width() == columns() &&
        (std::ranges::any_of(row.cells(), is_number) || (line > first_.line && columns() > 1)))
      commented_rows_.add(line, text);
  }
}

bool Table::first_record_is_header(const ReadOptions& options, const Conventions& conventions) const {
  const auto names_a_cell = [&](const std::string& item) { return !parse_integer(item) && find_name(item); };
  if (std::ranges::any_of(selection_, names_a_cell) || std::ranges::any_of(options.ignore, names_a_cell) ||
      std::ranges::any_of(options.claimed, names_a_cell))
    return true;
  const std::optional<bool> known = conventions.is_header ? conventions.is_header(*this) : std::nullopt;
  return known.value_or(has_word_above_numbers(first_.cells, profiles_, reader_));
}

std::string Table::name(int64_t column) const {
  return has_header_ && !first_.cells[column].empty() ? first_.cells[column] : std::to_string(column);
}

std::string Table::list_names(const std::vector<int64_t>& columns) const {
  constexpr size_t most_shown = 20;
  std::vector<std::string> names(std::min(columns.size(), most_shown));
  for (size_t index = 0; index < names.size(); ++index) names[index] = name(columns[index]);
  if (columns.size() > most_shown) names.push_back(fmt::format("and {} more", columns.size() - most_shown));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<std::string> Table::declared_values(int64_t column) const {
  if (file_.declared.empty()) return {};
  std::vector<std::string> values = file_.declared[column].values;
  std::erase_if(values, [&](const std::string& value) { return read(value).is_missing_text(); });
  return values;
}

std::optional<int64_t> Table::find_name(const std::string& name) const {
  const auto& cells = first_.cells;
  auto found = std::ranges::find(cells, name);
  if (found == cells.end())
    found = std::ranges::find_if(cells, [&](const auto& cell) { return boost::iequals(cell, name); });
  if (found == cells.end() || name.empty()) return std::nullopt;
  if (std::ranges::count(cells, *found) > 1) {
    throw file_.error_at(first_.line, "several columns are named {}; select by position", excerpt(name));
  }
  return found - cells.begin();
}

std::vector<int64_t> Table::selected() const {
  return selection_.empty() ? all_columns() : find_columns(selection_);
}

std::vector<int64_t> Table::all_columns() const {
  std::vector<int64_t> all(columns());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<int64_t> Table::find_columns(const std::vector<std::string>& selection) const {
  std::vector<int64_t> chosen;
  const auto choose = [&](int64_t first, int64_t last, const std::string& item) {
    if (first < 0 || last < first || last >= columns()) {
      throw bad_input("{} has no column {}; its columns are 0-{}{}", file_.path, item, columns() - 1,
                      std::ranges::count(first_.cells, item) > 0
                          ? ", unless --header yes makes its first line their names"
                          : "");
    }
    for (int64_t column = first; column <= last; ++column) chosen.push_back(column);
  };
  for (const std::string& item : selection) {
    if (const auto named = has_header_ ? find_name(item) : std::nullopt) {
      choose(*named, *named, item);
    } else if (const auto interval = columns_by_position(item, columns())) {
      choose(interval->first, interval->second, item);
    } else {
      const auto shown = std::span(first_.cells).first(std::min<int64_t>(columns(), 30));
      throw bad_input("{} has no column {}; its first line is {}", file_.path, excerpt(item),
                      fmt::join(shown, ", "));
    }
  }
  return chosen;
}

void Table::require_numbers(const std::vector<int64_t>& columns) const {
  Sighting commas;
  Sighting points;
  int64_t could_be_thousands = 0;
  for (const int64_t column : columns) {
    const ColumnProfile& found = profiles_[column];
    if (found.words) {
      const bool has_comma = found.words.text.find(',') != std::string::npos;
      throw file_.error_at(found.words.line, "{} in column {} is not a number; {}", excerpt(found.words.text),
                           name(column),
                           has_comma ? "say with --decimal whether the decimal mark is ',' or '.'"
                                     : "correct it, or name it with --missing");
    }
    commas.merge(found.decimal_commas);
    points.merge(found.decimal_points);
    could_be_thousands += found.could_be_thousands;
  }
  if (commas && points) {
    throw file_.error_at(
        commas.line,
        "{} has a comma, but {} on line {} a point; say with --decimal which is the decimal mark",
        excerpt(commas.text), excerpt(points.text), points.line);
  }
  if (commas && commas.count == could_be_thousands) {
    throw file_.error_at(commas.line,
                         "{} could hold a decimal comma or thousands; say --decimal , or --decimal .",
                         excerpt(commas.text));
  }
}

std::optional<std::pair<int64_t, int64_t>> columns_by_position(const std::string& item, int64_t columns) {
  const auto position = item == "first" ? 0 : item == "last" ? columns - 1 : parse_integer(item);
  return position ? std::pair(*position, *position) : parse_interval(item);
}

}  // namespace rankwise::io
