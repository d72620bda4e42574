#include "src/io/tables/converted_table.hpp"

#include "src/io/arrays/array_views.hpp"
#include "src/io/datasets/dataset_array.hpp"
#include "src/io/datasets/own_file.hpp"
#include "src/io/sources/key_arrays.hpp"
#include "src/io/sources/limits.hpp"
#include "src/io/sources/source_kind.hpp"

namespace rankwise::io {
namespace {

constexpr const char* codes_name = "codes";

// The bits of /column_flags.
constexpr int64_t whole_flag = 1;
constexpr int64_t declared_text_flag = 2;
constexpr int64_t declared_order_flag = 4;
constexpr int64_t na_flag = 8;
constexpr int64_t odd_integers_flag = 16;
constexpr int64_t quoted_flag = 32;
constexpr int64_t grouped_flag = 64;
constexpr int64_t spaced_flag = 128;

void tell_of_stray_words(const Table& table, int64_t column, const Logger& logger) {
  const ColumnProfile& profile = table.profile(column);
  if (!profile.may_be_meant_as_numbers()) return;
  logger.notice(fmt::format("{}: column {} is stored as text for {} such as {}; see --missing and --decimal",
                            table.place(profile.words.line), table.name(column),
                            counted(profile.words.count, "word"), profile.words.quoted()));
}

/// Whether numbers would lose what a job may need of its spelling.
bool keeps_text(const Table& table, int64_t column) {
  return table.profile(column).needs_text() || merging_spellings(table, column);
}

/// Lists the empty rows within `rows`, and returns where the others are among the table's.
Range add_empty_rows(const Table& table, Range rows, FileLayout& layout) {
  const auto filled_above = [&](int64_t row) {
    return row - (std::ranges::lower_bound(table.empty_rows(), row) - table.empty_rows().begin());
  };
  std::vector<int64_t> empty;
  for (const int64_t row : table.empty_rows()) {
    if (rows.contains(row)) empty.push_back(row - rows.begin);
  }
  if (std::ssize(empty) == rows.size()) throw bad_input("{}: --rows names only empty rows", table.path());
  if (!empty.empty()) layout.small.push_back({"empty_row", "empty_row", std::move(empty)});
  return {filled_above(rows.begin), filled_above(rows.end)};
}

void add_column_facts(const Table& table, const std::vector<int64_t>& columns, FileLayout& layout) {
  const auto add = [&](const char* name, auto fact) {
    std::vector<decltype(fact(0))> facts(columns.size());
    std::ranges::transform(columns, facts.begin(), fact);
    layout.small.push_back({name, "column", std::move(facts)});
  };
  add("column", [&](int64_t column) {
    return table.has_header() ? table.first_record().cells[column] : table.name(column);
  });
  if (!table.has_header())
    add("column_first_cell", [&](int64_t column) { return table.first_record().cells[column]; });
  add("column_numbers", [&](int64_t column) { return table.profile(column).numbers; });
  add("column_words", [&](int64_t column) { return table.profile(column).words.count; });
  add("column_missing", [&](int64_t column) { return table.profile(column).missing_texts; });
  add("column_flags", [&](int64_t column) -> int64_t {
    const ColumnProfile& profile = table.profile(column);
    return (profile.all_whole ? whole_flag : 0) + (profile.is_declared_text ? declared_text_flag : 0) +
           (table.declared_values(column).empty() ? 0 : declared_order_flag) +
           (profile.not_a_number ? na_flag : 0) + (profile.odd_integers ? odd_integers_flag : 0) +
           (profile.is_quoted ? quoted_flag : 0) + (profile.has_grouped ? grouped_flag : 0) +
           (profile.numbers > 0 && profile.spaced_integers == profile.numbers ? spaced_flag : 0);
  });
}

/// Returns the columns of each matrix.
std::map<std::string, std::vector<int64_t>> deal_columns(const Table& table,
                                                         const std::vector<int64_t>& columns,
                                                         FileLayout& layout) {
  std::map<std::string, std::vector<int64_t>> of_matrix;
  std::vector<std::string> matrices;
  for (const int64_t column : columns) {
    matrices.push_back(keeps_text(table, column) ? codes_name : table.type(column).name());
    of_matrix[matrices.back()].push_back(column);
  }
  layout.small.push_back({"column_dataset", "column", std::move(matrices)});
  return of_matrix;
}

void add_texts(ColumnTexts&& texts, FileLayout& layout) {
  std::vector<int64_t> counts;
  std::vector<std::string> all;
  for (auto& [column, own] : texts) {
    counts.push_back(std::ssize(own));
    std::ranges::move(own, std::back_inserter(all));
  }
  layout.small.push_back({"codes_texts", "codes_column", std::move(counts)});
  if (!all.empty()) layout.small.push_back({"text", "text", std::move(all)});
}

/// Gives each column of text its part of /text.
void read_column_texts(const OwnFile& file, const std::vector<StoredColumn*>& columns) {
  if (columns.empty()) return;
  std::vector<std::string> texts =
      file.has("text") ? file.list<std::string>("text") : std::vector<std::string>();
  const std::vector<int64_t> counts = file.values<int64_t>("codes_texts", {std::ssize(columns)});
  auto next = texts.begin();
  for (size_t index = 0; index < columns.size(); ++index) {
    if (counts[index] < 0 || counts[index] > texts.end() - next)
      throw file.damaged("/codes_texts does not fit /text");
    columns[index]->texts.emplace(std::move_iterator(next), std::move_iterator(next + counts[index]));
    next += counts[index];
  }
}

}  // namespace

ArrayOutput convert_table(const Table& table, const std::vector<int64_t>& columns, Range rows,
                          const Logger& logger) {
  ArrayOutput output;
  FileLayout& layout = output.layout;
  const Table::Form& form = table.form();
  const std::optional<char> decimal = table.reader_of(0).decimal();
  rows = add_empty_rows(table, rows, layout);
  const bool is_whole_table = rows.size() == table.rows();
  layout.texts = {{converted_mark, "table"},
                  {"decimal_mark", decimal ? std::string(1, *decimal) : ""},
                  {"first_comment", form.first_comment},
                  {"names_from", form.names_are_commented ? "comment" : ""}};
  layout.numbers = {{"header", form.has_header ? 1 : 0},
                    {"header_is_certain", form.header_is_certain || !is_whole_table ? 1 : 0},
                    {"empty_rows", is_whole_table ? form.empty_rows : 0},
                    {"counts_are_exact", table.counts_missing() && is_whole_table ? 1 : 0},
                    {"comma_may_be_decimal", table.read("0,5").is_number() ? 1 : 0}};
  add_column_facts(table, columns, layout);

  for (const auto& [name, own] : deal_columns(table, columns, layout)) {
    const bool are_texts = name == codes_name;
    for (const int64_t column : own) are_texts ? tell_of_stray_words(table, column, logger) : void();
    if (!are_texts) table.require_numbers(own);
    Features values = table.read_columns(own, std::vector<bool>(own.size(), are_texts));
    if (are_texts) add_texts(std::move(values.texts), layout);
    output.add(name, {"row", name + "_column"}, sliced(std::move(values.array), 0, rows));
  }
  return output;
}

StoredContents contents_of_converted_table(const std::string& path, const ReadOptions& options) {
  const OwnFile file(path, "table", "convert it again");
  StoredContents contents;
  contents.form = {.has_header = file.number("header") != 0,
                   .header_is_certain = file.number("header_is_certain") != 0,
                   .names_are_commented = file.text("names_from") == "comment",
                   .empty_rows = file.number("empty_rows"),
                   .first_comment = file.text("first_comment")};
  contents.counts_missing = file.number("counts_are_exact") != 0;
  contents.delimiter = file.number("comma_may_be_decimal") != 0 ? ';' : ',';
  if (const std::string mark = file.text("decimal_mark"); mark == "." || mark == ",")
    contents.decimal = mark.front();
  contents.first_cells = file.list<std::string>(contents.form.has_header ? "column" : "column_first_cell");
  const Shape width{std::ssize(contents.first_cells)};
  const auto counts = [&](const char* name) {
    std::vector<int64_t> found = file.values<int64_t>(name, width);
    if (std::ranges::any_of(found, [](int64_t count) { return count < 0 || count >> 56 != 0; }))
      throw file.damaged(fmt::format("/{} is impossible", name));
    return found;
  };
  const std::vector<int64_t> numbers = counts("column_numbers");
  const std::vector<int64_t> words = counts("column_words");
  const std::vector<int64_t> missing = counts("column_missing");
  const std::vector<int64_t> flags = counts("column_flags");

  contents.columns.resize(width.front());
  std::map<std::string, std::vector<StoredColumn*>> of_matrix;
  StoredColumn* next = contents.columns.data();
  for (const std::string& name : file.values<std::string>("column_dataset", width))
    of_matrix[name].push_back(next++);
  for (const auto& [name, columns] : of_matrix) {
    const DatasetPointer matrix = file.dataset(name);
    if (contents.matrices.empty()) contents.rows = matrix->shape.front();
    const Array::Description found = dataset_array(*matrix, {})->description();
    if (found.shape != Shape{contents.rows, std::ssize(columns)} || found.packing ||
        (name == codes_name && found.type != type_of<int64_t>))
      throw file.damaged(fmt::format("/{} does not fit the rest", name));
    for (int64_t place = 0; place < std::ssize(columns); ++place) {
      StoredColumn& column = *columns[place];
      const int64_t index = &column - contents.columns.data();
      column = StoredColumn::of_numbers(contents.matrices.size(), place, found.type, numbers[index]);
      column.profile.words.count = name == codes_name ? words[index] : 0;
      column.profile.missing_texts = missing[index];
      column.profile.all_whole = (flags[index] & whole_flag) != 0;
      column.profile.is_declared_text = name == codes_name && (flags[index] & declared_text_flag) != 0;
      if ((flags[index] & na_flag) != 0) column.profile.not_a_number.add(0, "NA");
      column.profile.odd_integers = (flags[index] & odd_integers_flag) != 0;
      column.profile.is_quoted = (flags[index] & quoted_flag) != 0;
      column.profile.has_grouped = name == codes_name && (flags[index] & grouped_flag) != 0;
      column.profile.spaced_integers =
          name == codes_name && (flags[index] & spaced_flag) != 0 ? numbers[index] : 0;
      column.are_declared = (flags[index] & declared_order_flag) != 0;
    }
    contents.matrices.emplace_back(
        [path, dataset = name, own = name == codes_name ? ReadOptions{} : options] {
          ArrayPointer array = dataset_array(*DatasetFile::open(path)->choose_one({dataset}), own);
          return dataset == codes_name ? widened(std::move(array), type_of<int64_t>) : std::move(array);
        });
  }
  read_column_texts(file, of_matrix[codes_name]);
  if (file.has("empty_row")) {
    const std::vector<int64_t>& empty = contents.empty_rows = file.list<int64_t>("empty_row");
    if (empty.front() < 0 || empty.back() >= contents.rows + std::ssize(empty) ||
        std::ranges::adjacent_find(empty, std::greater_equal()) != empty.end())
      throw file.damaged("/empty_row is impossible");
  }
  return contents;
}

}  // namespace rankwise::io
