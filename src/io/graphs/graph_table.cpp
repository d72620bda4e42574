// Decides whether a table is an edge list or a matrix, and what its first line is.
#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include "src/io/graphs/edge_columns.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/graphs/vertex_numbers.hpp"
#include "src/io/tables/open_table.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::io {
namespace {

/// The first cell of each row, if there is one for each cell of the first record after its corner.
std::vector<std::string> row_labels(const Table& table) {
  std::vector<std::string> labels;
  if (std::ssize(table.first_record().cells) != table.rows() + 1) return labels;
  table.for_each_row({0}, [&](int64_t /*line*/, auto cells) { labels.emplace_back(cells.front()); });
  return labels;
}

/// Whether the first record is a corner and then the labels of the rows, in any order: how data frames save a
/// matrix.
bool has_labelled_axes(const Table& table) {
  const std::vector<std::string>& cells = table.first_record().cells;
  const bool has_corner = cells.front().empty() || (cells.size() > 3 && table.read(cells.front()).is_word());
  return has_corner && std::ranges::is_permutation(row_labels(table), std::span(cells).subspan(1));
}

/// Some programs start an edge list with its numbers of vertices and edges. Read as an edge, that adds one.
void refuse_size_line(const Table& table) {
  const std::vector<std::string>& cells = table.first_record().cells;
  const auto size = parse_integer(cells.front());
  const auto is_count = [&](const std::string& cell) { return parse_integer(cell) == table.rows(); };
  // Three numbers are the rows, columns and entries of a matrix.
  const bool has_count =
      cells.size() == 2
          ? is_count(cells[1])
          : cells.size() == 3 && ((is_count(cells[2]) && (cells[0] == cells[1] || table.rows() >= 10)) ||
                                  (is_count(cells[1]) && table.rows() >= 10));
  if (!size || !has_count || table.rows() == 0) return;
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
      line, "this looks like the graph's size; if it is, give --header yes{}",
      table.second_record().size() == cells.size() ? ", and if it is an edge, --header no" : "");
}

/// Whether the first record is all words, of which none comes again in any column.
bool starts_with_lone_words(const Table& table) {
  const std::vector<std::string>& cells = table.first_record().cells;
  for (int64_t column = 0; column < table.columns(); ++column) {
    const ColumnProfile& profile = table.profile(column);
    if (cells[column].empty() && profile.empty == table.rows()) continue;
    if (!table.read(cells[column]).is_word() || profile.repeats_first || profile.holds_numbers())
      return false;
  }
  bool comes_again = false;
  table.for_each_row(table.all_columns(), [&](int64_t /*line*/, auto row) {
    for (const std::string_view cell : row)
      comes_again = comes_again || (!cell.empty() && std::ranges::count(cells, cell) > 0);
  });
  return table.rows() > 0 && !comes_again;
}

/// Lists in the order of their sources often start with the edge "0 1". No data frame is saved with spaces.
bool starts_like_sorted_edges(const Table& table) {
  const std::vector<std::string>& second = table.second_record();
  const bool is_plain_list = table.form().delimiter == ' ' || !table.form().first_comment.empty();
  return is_plain_list && table.first_record().cells.front() == "0" && !second.empty() &&
         (second[0] == "0" || second[0] == "1");
}

std::optional<HeaderVerdict> graph_header(const Table& table, std::optional<GraphFormat> format) {
  const std::vector<std::string>& cells = table.first_record().cells;
  if (find_usual_ends(cells) || has_labelled_axes(table)) return HeaderVerdict{true};
  const CellReader any_mark({}, ';');
  const auto is_a_number = [&](const std::string& cell) {
    const Cell read = any_mark.read(cell);
    return read.is_number() || read.grouping != 0;
  };
  if (!std::ranges::all_of(cells, is_a_number)) {
    if (!starts_with_lone_words(table)) return std::nullopt;
    return HeaderVerdict{false, false, "these words do not come again, and could name the columns"};
  }
  const bool is_matrix = format ? format == GraphFormat::matrix : table.columns() > 3;
  if (is_matrix && table.rows() + 1 == table.columns()) return HeaderVerdict{};
  if (is_matrix) return std::nullopt;
  // Ids count up all the time, so only pandas' own names are in doubt.
  return cells.front() != "0" || starts_like_sorted_edges(table) ? std::optional(HeaderVerdict{})
                                                                 : std::nullopt;
}

/// Without a selection, a first column of labels is left out.
std::vector<int64_t> matrix_columns(const Table& table, bool is_selected) {
  std::vector<int64_t> columns = table.selected();
  if (is_selected || std::ssize(columns) != table.rows() + 1) return columns;
  const bool has_corner = table.has_header() && table.first_record().cells.front().empty();
  if (has_corner || table.profile(0).numbers == 0 || (table.has_header() && has_labelled_axes(table)))
    columns.erase(columns.begin());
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
  if (std::ssize(columns) != table.rows() ||
      (table.has_header() && find_usual_ends(table.first_record().cells) && !has_labelled_axes(table)))
    return false;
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
                        const Logger& logger) {
  const bool has_row_labels = columns.front() == 1 && std::ssize(columns) + 1 == table.columns();
  std::vector<std::string> headings;
  for (const int64_t column : columns) {
    if (table.has_written_header()) headings.push_back(table.first_record().cells[column]);
  }
  table.require_numbers(columns);
  ArrayPointer matrix = table.read_columns(columns, std::vector<bool>(columns.size())).array;
  if (!matrix->description().type.is_integer()) table.refuse_rounding(columns);
  Graph graph = matrix_graph(std::move(matrix), options,
                             has_row_labels ? row_labels(table) : std::vector<std::string>(), headings);
  logger.notice(fmt::format("{}: a matrix, in columns {} to {}{}", table.path(), columns.front(),
                            columns.back(),
                            has_row_labels || !headings.empty() ? ", whose labels name the vertices" : ""));
  return graph;
}

}  // namespace

Graph graph_of_table(TablePointer table, GraphOptions options, const Logger& logger,
                     std::optional<Vertices> vertices) {
  const std::vector<int64_t> columns = edge_columns(*table, options);
  const DeclaredDirection declared = declared_direction(*table, options);
  const std::string path = table->path();
  if (declared.is_undirected || declared.types)
    logger.notice(fmt::format("{} declares {} edges undirected; --directed overrides that", path,
                              declared.types ? "some" : "its"));
  if (!table->empty_rows().empty())
    logger.notice(fmt::format("{}: passing over {} of empty cells", path,
                              counted(std::ssize(table->empty_rows()), "row")));
  options.undirected = options.undirected || declared.is_undirected;
  auto [list, names, lone_ids] = read_edge_table(*table, columns, declared.types, options, logger);
  // Numbering and sorting need the memory of the numbers that were kept.
  table.reset();
  options.reading.surveys->clear();
  if (!vertices)
    vertices = names ? Vertices(std::move(*names)) : Vertices(number_ids(list.edges, std::move(lone_ids)));
  Graph graph = graph_of_edges(path, std::move(*vertices), std::move(list), options.reading.team.threads);
  graph.is_directed = !options.undirected;
  return graph;
}

Graph read_graph_table(const Source& source, const GraphOptions& options, const Logger& logger) {
  Table::Conventions conventions;
  conventions.is_header = [&](const Table& table) { return graph_header(table, options.format); };
  conventions.names_ends = [](std::span<const std::string> cells) {
    return find_usual_ends(cells).has_value();
  };
  if (!options.reading.header && options.format != GraphFormat::matrix) conventions.check = refuse_size_line;
  TablePointer opened = open_table(source, options.reading, logger, conventions);
  const Table& table = *opened;
  const bool is_selected = !table.selection().empty();

  if (!is_selected && options.format != GraphFormat::edges)
    refuse_doubtful_empty_rows(table, options.format.has_value());

  const std::vector<int64_t> numbers = matrix_columns(table, is_selected);
  if (options.format ? options.format == GraphFormat::matrix : looks_like_matrix(table, numbers)) {
    return read_matrix_table(table, numbers, options, logger);
  }

  return graph_of_table(std::move(opened), options, logger);
}

}  // namespace rankwise::io
