// Decides whether a table is an edge list or a matrix, and which of its columns count.
#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include "src/io/graphs/edge_order.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/graphs/vertex_numbers.hpp"
#include "src/io/numbers.hpp"
#include "src/io/tables/open_table.hpp"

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

/// The first cell of each row, if there is one for each cell of the first record after its corner.
std::vector<std::string> row_labels(const Table& table) {
  std::vector<std::string> labels;
  if (std::ssize(table.first_record().cells) != table.rows() + 1) return labels;
  table.for_each_row({0}, [&](int64_t /*line*/, auto cells) { labels.emplace_back(cells.front()); });
  return labels;
}

/// Whether the first record is an empty corner and then the labels of the rows, in any order: how data
/// frames save a matrix.
bool has_labelled_axes(const Table& table) {
  const std::vector<std::string>& cells = table.first_record().cells;
  return cells.front().empty() && std::ranges::is_permutation(row_labels(table), std::span(cells).subspan(1));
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
  table.for_each_row(table.all_columns(), [&](int64_t /*line*/, auto row) {
    for (const std::string_view cell : row.first(std::min<size_t>(2, row.size()))) {
      const auto id = parse_integer(cell);
      covers_ids = covers_ids && id && *id <= *size;
    }
  });
  if (!covers_ids) return;
  const int64_t line = table.first_record().line;
  if (table.form().delimiter == 0)
    throw table.error_at(line,
                         "the first row looks like the graph's size; convert it again with --format edges");
  throw table.error_at(
      line,
      "this looks like the graph's size; if it is, give --skip-rows {}, and if it is an edge, --header no",
      line);
}

/// Without a selection, a first column of labels is left out.
std::vector<int64_t> matrix_columns(const Table& table, bool is_selected) {
  std::vector<int64_t> columns = table.selected();
  if (is_selected || std::ssize(columns) != table.rows() + 1) return columns;
  const bool has_corner = table.has_header() && table.first_record().cells.front().empty();
  if (has_corner || table.profile(0).numbers == 0) columns.erase(columns.begin());
  return columns;
}

bool has_zero_diagonal(const Table& table, const std::vector<int64_t>& columns) {
  bool all_zero = true;
  size_t row = 0;
  table.for_each_row(columns, [&](int64_t /*line*/, auto cells) {
    const Cell cell = table.read(cells[columns[row++]]);
    all_zero = all_zero && cell.is_number() && cell.real == 0;
  });
  return all_zero;
}

bool looks_like_matrix(const Table& table, const std::vector<int64_t>& columns) {
  if (std::ssize(columns) != table.rows() || (table.has_header() && find_usual_names(table))) return false;
  if (table.rows() > 3) return true;
  const bool has_labels = table.has_header() && has_labelled_axes(table);
  const bool zero_diagonal = has_zero_diagonal(table, columns);
  if (has_labels && zero_diagonal) return true;
  if (has_labels || (table.rows() == 3 && zero_diagonal)) {
    throw bad_input(
        "{0} could be {1} edges or a {1} x {1} matrix; say which with --format edges or --format matrix",
        table.path(), table.rows());
  }
  return false;
}

/// A row without any edge may be written as delimiters alone, which elsewhere make no row.
void refuse_doubtful_empty_rows(const Table& table, bool is_matrix) {
  const int64_t width = std::ssize(table.first_record().cells);
  if (table.form().empty_rows == 0 || table.rows() + table.form().empty_rows != width ||
      (width <= 3 && !is_matrix))
    return;
  throw bad_input(
      "{0} is a {1} x {1} matrix if its empty rows count; put 0 on their diagonal, or delete them",
      table.path(), width);
}

Graph read_matrix_table(const Table& table, const std::vector<int64_t>& columns, const GraphOptions& options,
                        const Console& console) {
  const std::string& path = table.path();
  const bool has_row_labels = columns.front() == 1 && std::ssize(columns) + 1 == table.columns();
  if (has_row_labels && table.has_header()) {
    const std::vector<std::string> labels = row_labels(table);
    const auto headings = std::span(table.first_record().cells).subspan(1);
    if (!std::ranges::equal(labels, headings) && std::ranges::is_permutation(labels, headings)) {
      throw bad_input("{}: the rows are labelled in another order than the columns; sort both alike", path);
    }
  }
  Graph graph = matrix_graph(table_array(table, columns), options);
  console.notice(fmt::format("{}: a matrix, in columns {} to {}", path, columns.front(), columns.back()));
  if (has_row_labels || table.has_header()) {
    console.warning(fmt::format("{}: the labels of a matrix are not used; its vertices are 0 to {}, in order",
                                path, table.rows() - 1));
  }
  return graph;
}

/// One mistyped number makes a header of the first line.
void warn_of_doubtful_header(const Table& table, const Console& console) {
  const Table::FirstRecord& first = table.first_record();
  const auto is_number = [&](const std::string& cell) { return table.read(cell).is_number(); };
  if (!table.has_header() || first.cells.front().empty() || std::ranges::none_of(first.cells, is_number))
    return;
  console.warning(
      fmt::format("{}: taken for a header although it has numbers; if it is data, give --header no",
                  table.place(first.line)));
}

/// Without a selection, usual names count for more than positions, and numbers of rows or edges are left out.
std::vector<int64_t> edge_columns(const Table& table, bool is_selected) {
  std::vector<int64_t> columns = table.selected();
  if (is_selected || !table.has_header()) return columns;
  if (columns.size() > 2 && table.first_record().cells.front().empty()) columns.erase(columns.begin());
  if (const auto ends = find_usual_names(table)) {
    std::erase(columns, ends->first);
    std::erase(columns, ends->second);
    if (columns.size() == 1 && boost::iequals(table.name(columns.front()), "id")) columns.clear();
    columns.insert(columns.begin(), {ends->first, ends->second});
  }
  return columns;
}

}  // namespace

Graph read_graph_table(const Source& source, const GraphOptions& options, const Console& console) {
  Table::Conventions conventions;
  conventions.is_header = [](const Table& table) {
    return find_usual_names(table) || has_labelled_axes(table) ? std::optional(true) : std::nullopt;
  };
  if (!options.reading.header && options.format != GraphFormat::matrix) conventions.check = refuse_size_line;
  TablePointer opened = open_table(source, options.reading, console, conventions);
  const Table& table = *opened;
  const bool is_selected = !table.selection().empty();
  if (!options.reading.header) warn_of_doubtful_header(table, console);
  if (!is_selected && options.format != GraphFormat::edges)
    refuse_doubtful_empty_rows(table, options.format.has_value());

  const std::vector<int64_t> numbers = matrix_columns(table, is_selected);
  if (options.format ? options.format == GraphFormat::matrix : looks_like_matrix(table, numbers)) {
    return read_matrix_table(table, numbers, options, console);
  }

  const std::vector<int64_t> columns = edge_columns(table, is_selected);
  if (columns.size() < 2 || columns.size() > 3) {
    throw bad_input(
        "{0}: {1} by {2} is neither a square matrix nor an edge list of two or three columns; {3}",
        table.path(), counted(table.rows(), "row"), counted(std::ssize(columns), "column"),
        columns.size() < 2
            ? "see --delimiter and --format"
            : fmt::format("select source, target and weight, as in {}:0,1,2, or see --header", table.path()));
  }
  auto [list, names, lone_ids] = read_edge_table(table, columns, options, console);
  // Numbering and sorting need the memory of the numbers that were kept.
  opened.reset();
  options.reading.surveys->clear();
  Vertices vertices =
      names ? Vertices(std::move(*names)) : Vertices(number_ids(list.edges, std::move(lone_ids)));
  return graph_of_edges(source.path, std::move(vertices), std::move(list), options.reading.crew.threads);
}

}  // namespace rankwise::io
