#include "src/io/table_layout.hpp"

#include <algorithm>
#include <map>

namespace rankwise::io {
namespace {

constexpr size_t sampled_records = 50;
constexpr size_t most_titles = 5;

using Row = std::vector<std::string>;

/// The first records, cut at one delimiter.
struct Sample {
  std::vector<Row> rows;
  size_t usual_width = 0;  ///< The commonest; of equally common ones, that of the later rows.
  size_t usual_rows = 0;

  Sample(const TextFile& file, const ReadOptions& options, char delimiter) {
    std::map<size_t, size_t> rows_of_width;
    for (Records records = table_records(file, options, {delimiter});
         rows.size() < sampled_records && records.next();) {
      const Row& row = rows.emplace_back(records.cells().begin(), records.cells().end());
      if (const size_t count = ++rows_of_width[row.size()]; count >= usual_rows) {
        usual_rows = count;
        usual_width = row.size();
      }
    }
  }
};

/// Whether a cell is several numbers side by side, and so was not cut where it should be.
bool holds_several_numbers(const std::string& cell) {
  const CellReader reader({}, ';');
  Records parts(cell, ' ', "");
  return parts.next() && parts.width() > 1 && std::ranges::all_of(parts.cells(), [&](std::string_view part) {
           return reader.read(part).is_number();
         });
}

/// Commas come after tabs and semicolons, between which they may be decimal marks; spaces occur in names.
char find_delimiter(const TextFile& file, const ReadOptions& options) {
  for (const char delimiter : {'\t', ';', ','}) {
    if (delimiter == options.decimal) continue;
    const Sample sample(file, options, delimiter);
    const auto is_cut = [](const Row& row) {
      return row.size() > 1 && std::ranges::none_of(row, holds_several_numbers);
    };
    const auto cut_rows = std::ranges::count_if(sample.rows, is_cut);
    if (cut_rows > 0 && sample.usual_width > 1 && 2 * cut_rows >= std::ssize(sample.rows)) return delimiter;
  }
  return ' ';
}

int64_t count_titles(const Sample& sample, const CellReader& reader) {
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
    if (one_cell) return sample.usual_width > 1;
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
  return {delimiter, count_titles(Sample(file, options, delimiter), CellReader(options, delimiter))};
}

Records table_records(const TextFile& file, const ReadOptions& options, TableLayout layout) {
  Records records(file.text, layout.delimiter, "#%");
  records.skip_lines(options.skip_rows);
  for (int64_t title = 0; title < layout.title_records; ++title) records.next();
  return records;
}

bool has_word_above_numbers(std::span<const std::string> cells, std::span<const ColumnProfile> columns,
                            const CellReader& reader) {
  for (size_t column = 0; column < std::min(cells.size(), columns.size()); ++column) {
    if (columns[column].holds_numbers() && reader.read(cells[column]).is_word()) return true;
  }
  return false;
}

}  // namespace rankwise::io
