// Decides whether a table is an edge list or a matrix, and which of its columns count.
#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>

#include "src/io/graph_formats.hpp"
#include "src/io/numbers.hpp"
#include "src/io/table_array.hpp"

namespace rankwise::io {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 20> usual_names{{
    {"source", "target"},     {"source", "destination"},
    {"source", "dest"},       {"src", "dst"},
    {"src", "dest"},          {"src", "tgt"},
    {"from", "to"},           {"fromnode", "tonode"},
    {"fromid", "toid"},       {"fromnodeid", "tonodeid"},
    {"sourceid", "targetid"}, {"origin", "destination"},
    {"origin", "dest"},       {"start", "end"},
    {"tail", "head"},         {"parent", "child"},
    {"node1", "node2"},       {"vertex1", "vertex2"},
    {"id1", "id2"},           {"nodea", "nodeb"},
}};

/// The columns of source and target, if the first record has their usual names.
std::optional<std::pair<int64_t, int64_t>> find_usual_names(const Table& table) {
  std::vector<std::string> names;
  for (const std::string& cell : table.first_record().cells) {
    std::erase_if(names.emplace_back(boost::to_lower_copy(cell)),
                  [](char letter) { return letter == '_' || letter == ' '; });
  }
  for (const auto& [source_name, target_name] : usual_names) {
    const auto source = std::ranges::find(names, source_name);
    const auto target = std::ranges::find(names, target_name);
    if (source != names.end() && target != names.end())
      return std::pair(source - names.begin(), target - names.begin());
  }
  return std::nullopt;
}

/// Whether the first record is an empty corner and then the labels that also start the rows, or their
/// positions: how data frames save a matrix.
bool has_labelled_axes(const Table& table) {
  const std::vector<std::string>& labels = table.first_record().cells;
  if (!labels.front().empty() || std::ssize(labels) != table.rows() + 1) return false;
  bool same = true;
  size_t row = 0;
  table.for_each_row([&](int64_t /*line*/, auto cells) { same = same && cells.front() == labels[++row]; });
  return same;
}

/// Some programs start an edge list with its numbers of vertices and edges. Read as an edge, that adds one.
void refuse_size_line(const Table& table) {
  const std::vector<std::string>& cells = table.first_record().cells;
  const auto size = parse_integer(cells.front());
  const auto is_count = [&](const std::string& cell) { return parse_integer(cell) == table.rows(); };
  if (!size || table.rows() < 10 || cells.size() > 3 ||
      std::none_of(cells.begin() + 1, cells.end(), is_count))
    return;
  bool covers_ids = true;
  table.for_each_row([&](int64_t /*line*/, auto row) {
    for (const std::string_view cell : row.first(std::min<size_t>(2, row.size()))) {
      const auto id = parse_integer(cell);
      covers_ids = covers_ids && id && *id <= *size;
    }
  });
  if (!covers_ids) return;
  const int64_t line = table.first_record().line;
  throw table.file().error_at(
      line,
      "this looks like the graph's size; if it is, give --skip-rows {}, and if it is an edge, --header no",
      line);
}

/// Without a selection, text and the labels of rows are left out.
std::vector<int64_t> matrix_columns(const Table& table, bool is_selected) {
  std::vector<int64_t> columns = table.selected();
  if (is_selected || std::ssize(columns) == table.rows()) return columns;
  const bool has_row_labels = table.has_header() && table.first_record().cells.front().empty();
  std::erase_if(columns, [&](int64_t column) {
    const ColumnProfile& found = table.profile(column);
    return (column == 0 && has_row_labels) || found.words.count > found.numbers;
  });
  return columns;
}

bool has_zero_diagonal(const Table& table, const std::vector<int64_t>& columns) {
  bool all_zero = true;
  size_t row = 0;
  table.for_each_row([&](int64_t /*line*/, auto cells) {
    const Cell cell = table.read(cells[columns[row++]]);
    all_zero = all_zero && cell.is_number() && cell.real == 0;
  });
  return all_zero;
}

bool looks_like_matrix(const Table& table, const std::vector<int64_t>& columns) {
  if (std::ssize(columns) != table.rows() || (table.has_header() && find_usual_names(table))) return false;
  const bool has_labels = table.has_header() && has_labelled_axes(table);
  if (table.rows() > 3 || has_labels) return true;
  if (table.rows() == 3 && has_zero_diagonal(table, columns)) {
    throw bad_input(
        "{} could be three edges or a 3 x 3 matrix; say which with --format edges or --format matrix",
        table.file().path);
  }
  return false;
}

/// Without a selection, usual names count for more than positions, and a column of row numbers is left out.
std::vector<int64_t> edge_columns(const Table& table, bool is_selected) {
  std::vector<int64_t> columns = table.selected();
  if (is_selected || !table.has_header()) return columns;
  if (columns.size() > 2 && table.first_record().cells.front().empty()) columns.erase(columns.begin());
  if (const auto ends = find_usual_names(table)) {
    std::erase(columns, ends->first);
    std::erase(columns, ends->second);
    columns.insert(columns.begin(), {ends->first, ends->second});
  }
  return columns;
}

}  // namespace

Graph read_graph_table(const TextFile& file, const Source& source, const GraphOptions& options,
                       const Console& console) {
  const bool is_selected = !source.selection.empty();
  Table::Conventions conventions;
  conventions.is_header = [](const Table& table) {
    return find_usual_names(table) || has_labelled_axes(table);
  };
  if (!options.reading.header && options.format != GraphFormat::matrix) conventions.check = refuse_size_line;
  const Table table(file, source, options.reading, console, conventions);

  const std::vector<int64_t> numbers = matrix_columns(table, is_selected);
  if (options.format ? options.format == GraphFormat::matrix : looks_like_matrix(table, numbers)) {
    return matrix_graph(table_array(table, numbers), options);
  }

  const std::vector<int64_t> columns = edge_columns(table, is_selected);
  if (columns.size() < 2 || columns.size() > 3) {
    throw bad_input(
        "{0}: {1} by {2} is neither a square matrix nor an edge list of two or three columns; {3}", file.path,
        counted(table.rows(), "row"), counted(std::ssize(columns), "column"),
        columns.size() < 2
            ? "see --delimiter and --format"
            : fmt::format("select source, target and weight, as in {}:0,1,2, or see --header", file.path));
  }
  return read_edge_table(table, columns, options, console);
}

}  // namespace rankwise::io
