#include "src/io/text/table_layout.hpp"

#include <algorithm>
#include <map>

#include "src/io/limits.hpp"
#include "src/io/tables/table.hpp"

namespace rankwise::io {
namespace {

constexpr size_t sampled_records = 50;
// Of a wide table, fewer are enough.
constexpr size_t sampled_cells = 1 << 18;
constexpr size_t most_titles = 5;

using Row = std::vector<std::string>;

/// The first records, cut at one delimiter.
struct Sample {
  std::vector<Row> rows;
  size_t usual_width = 0;  ///< The commonest; of equally common ones, that of the later rows.
  size_t usual_rows = 0;

  Sample(const TextFile& file, const ReadOptions& options, char delimiter) {
    std::map<size_t, size_t> rows_of_width;
    Records records(file, table_dialect(delimiter));
    records.skip_lines(options.skip_rows);
    while (rows.size() < sampled_records && (usual_rows < 3 || usual_rows * usual_width < sampled_cells) &&
           records.next()) {
      if (records.has_too_many_cells()) throw file.error_at(records.line(), "{}", records.problem());
      const Row& row = rows.emplace_back(records.cells().begin(), records.cells().end());
      if (const size_t count = ++rows_of_width[row.size()]; count >= usual_rows) {
        usual_rows = count;
        usual_width = row.size();
      }
    }
  }
};

/// Whether a cell starts with two numbers side by side, and so was not cut where it should be.
bool holds_several_numbers(const std::string& cell) {
  if (cell.find_first_of(" \t") == std::string::npos) return false;
  const CellReader reader({}, ';');
  Records parts(cell, {' '});
  return parts.next() && parts.width() > 1 && reader.read(parts.cells()[0]).is_number() &&
         reader.read(parts.cells()[1]).is_number();
}

/// Whether commas stand only inside numbers, as in "ash birch 0,5".
bool commas_are_decimal(const Sample& between_spaces) {
  const CellReader reader({}, ';');
  const auto is_plain = [&](const std::string& cell) {
    const size_t comma = cell.find(',');
    return comma == std::string::npos ||
           (comma > 0 && comma + 1 < cell.size() && reader.read(cell).is_number());
  };
  const auto fits = [&](const Row& row) { return row.size() > 2 && std::ranges::all_of(row, is_plain); };
  return std::ranges::all_of(between_spaces.rows, fits);
}

/// Commas come after tabs and semicolons, between which they may be decimal marks; spaces occur in names.
char find_delimiter(const TextFile& file, const ReadOptions& options) {
  for (const char delimiter : {'\t', ';', ','}) {
    if (delimiter == ',' && (options.decimal == ',' || commas_are_decimal(Sample(file, options, ' ')))) break;
    const Sample sample(file, options, delimiter);
    const auto is_cut = [](const Row& row) {
      return row.size() > 1 && std::ranges::none_of(row, holds_several_numbers);
    };
    const auto cut_rows = std::ranges::count_if(sample.rows, is_cut);
    if (cut_rows > 0 && sample.usual_width > 1 && 2 * cut_rows >= std::ssize(sample.rows)) return delimiter;
  }
  // One column has nothing to separate, and its name may have spaces.
  return Sample(file, options, ' ').usual_width == 1 ? '\t' : ' ';
}

/// R writes a header that is one cell short, above rows that start with their number.
bool heads_numbered_rows(const Sample& sample) {
  for (size_t index = 1; index < sample.rows.size(); ++index) {
    if (sample.rows[index].front() != std::to_string(index)) return false;
  }
  return sample.usual_width > 2 && sample.rows.front().size() + 1 == sample.usual_width;
}

int64_t count_titles(const Sample& sample, const CellReader& reader) {
  if (heads_numbered_rows(sample)) return 0;  // Taken for a title, it would shift every column.

  // Columns are judged by the later half of the rows, which is past any title and header.
  std::vector<ColumnProfile> columns(sample.usual_width);
  for (size_t index = std::max<size_t>(1, std::min(sample.rows.size() - 1, (sample.rows.size() + 1) / 2));
       index < sample.rows.size(); ++index) {
    const Row& row = sample.rows[index];
    if (row.size() != columns.size()) continue;
    for (size_t column = 0; column < row.size(); ++column)
      columns[column].add(reader.read(row[column]), 0, row[column]);
  }

  const auto looks_like_header = [&](const Row& row) { return has_word_above_numbers(row, columns, reader); };
  const auto is_title = [&](const Row& row, const Row& next) {
    if (!reader.read(row.front()).is_word()) return false;
    const bool one_cell =
        std::all_of(row.begin() + 1, row.end(), [](const std::string& cell) { return cell.empty(); });
    if (one_cell)
      return sample.usual_width > 1 ||
             (row.front().find(' ') != std::string::npos && looks_like_header(next));
    return row.size() != sample.usual_width && (looks_like_header(row) || looks_like_header(next));
  };
  size_t titles = 0;
  while (titles < most_titles && titles + 1 < sample.rows.size() &&
         is_title(sample.rows[titles], sample.rows[titles + 1])) {
    ++titles;
  }
  return static_cast<int64_t>(titles);
}

}  // namespace

TableLayout find_layout(const TextFile& file, const ReadOptions& options) {
  const char delimiter = options.delimiter ? *options.delimiter : find_delimiter(file, options);
  const Sample sample(file, options, delimiter);
  const int64_t titles = count_titles(sample, CellReader(options, delimiter));
  return {delimiter, titles, titles > 0 ? std::ssize(sample.rows[titles - 1]) : 0};
}

Dialect table_dialect(char delimiter) { return {delimiter, "#%", true, limits::columns}; }

}  // namespace rankwise::io
