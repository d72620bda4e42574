#include "src/io/graphs/graph.hpp"

#include <fmt/ranges.h>
#include <boost/algorithm/string/predicate.hpp>
#include "src/core/base/edge_order.hpp"

#include "src/io/arrays/array_views.hpp"
#include "src/io/graphs/converted_graph.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/stored_table.hpp"

namespace rankwise::io {
namespace {

/// By its first words where a format has some, and else by its extension. None for a table.
std::optional<GraphFormat> recognise(const Source& source, const ReadOptions& options) {
  const TextFile file = options.text_file(source.first_file().path);
  const std::string extension = source.extension();
  Records first(file, whole_lines);
  if ((first.next() && boost::istarts_with(first.cells().front(), "%%MatrixMarket")) || extension == ".mtx")
    return GraphFormat::mtx;
  const std::string_view start = first.width() > 0 ? first.cells().front() : "";
  if (extension == ".graphml" || start.starts_with("<?xml") || start.starts_with("<graphml"))
    return GraphFormat::graphml;
  Records lines(file, {' ', "c", false});
  const bool has_problem_line =
      lines.next() && lines.width() == 4 && lines.cells()[0] == "p" && is_dimacs_problem(lines.cells()[1]);
  if (has_problem_line || extension == ".gr") return GraphFormat::dimacs;
  if (has_dictionaries(file, options)) return GraphFormat::networkx;
  if (extension == ".graph" || extension == ".metis") return GraphFormat::metis;
  return std::nullopt;
}

/// Whether a small square array has whole numbers in its first two columns, and something on its diagonal.
bool could_be_edges(ArrayPointer square) {
  const int64_t size = square->description().shape.front();
  const std::vector<double> cells =
      read_values<double>(*widened(std::move(square), type_of<double>), whole({size, size}), 1);
  bool has_diagonal = false;
  for (int64_t row = 0; row < size; ++row) {
    const auto is_id = [](double cell) { return cell >= 0 && is_exact_integer(cell); };
    if (!is_id(cells[row * size]) || !is_id(cells[row * size + 1])) return false;
    has_diagonal = has_diagonal || std::fabs(cells[row * size + row]) > 0;
  }
  return has_diagonal;
}

Graph read_graph_array(const Source& source, const GraphOptions& options, const Logger& logger) {
  ReadOptions reading = options.reading;
  ArrayPointer array = open_array(source, reading, logger);
  const Shape shape = array->description().shape;
  const bool is_narrow = shape.size() == 2 && (shape[1] == 2 || shape[1] == 3);
  const std::string& label = array->description().label;
  if (options.format == GraphFormat::edges && !is_narrow)
    throw bad_input("{} has the shape {}, but edges are two or three columns", label,
                    fmt::join(shape, " x "));
  if (options.format ? options.format == GraphFormat::edges : is_narrow && shape[0] != shape[1]) {
    const auto open = [=] { return open_array(source, reading, logger.quietly()); };
    return graph_of_table(stored_table(contents_of_matrix(open), {source.path, {}}, reading, {}), options,
                          logger);
  }
  reading.rounds_integers = true;
  if (!options.format && is_narrow && could_be_edges(open_array(source, reading, logger.quietly()))) {
    throw bad_input(
        "{0} could be {1} edges or a {1} x {1} matrix; say which with --format edges or --format matrix",
        label, shape[0]);
  }
  const Array::Description description = array->description();
  const auto labels = [&](size_t axis) {
    const auto& coordinate = description.axes[axis].coordinate;
    std::vector<std::string> texts;
    for (int64_t index = 0; coordinate && !std::holds_alternative<std::vector<double>>(coordinate->values) &&
                            index < shape[axis];
         ++index)
      texts.push_back(text_at(coordinate->values, index));
    return texts;
  };
  return shape.size() == 2 ? matrix_graph(std::move(array), options, labels(0), labels(1))
                           : matrix_graph(std::move(array), options);
}

Graph read_any_graph(const Source& source, const GraphOptions& options, const Logger& logger) {
  const SourceKind kind = kind_of(source);
  std::optional<GraphFormat> format = options.format;
  if (kind == SourceKind::text && !format) format = recognise(source, options.reading);
  if (kind == SourceKind::text && format == GraphFormat::edges &&
      has_dictionaries(options.reading.text_file(source.first_file().path), options.reading))
    format = GraphFormat::networkx;
  const bool is_tabular = kind != SourceKind::converted_graph &&
                          (!format || format == GraphFormat::edges || format == GraphFormat::matrix);
  if (is_tabular && (is_table(kind) || (kind == SourceKind::datasets && source.selection.size() > 1)))
    return read_graph_table(source, options, logger);
  if (is_tabular) return read_graph_array(source, options, logger);
  if (format == GraphFormat::networkx) return read_networkx(source, options, logger);
  if (source.is_pattern())
    throw bad_input("{} matches several graphs, and only edge lists and matrices are joined", source.path);
  if (kind == SourceKind::converted_graph) return read_converted_graph(source.path, options);
  if (kind != SourceKind::text)
    throw bad_input("{} is not text, so only --format matrix or --format edges is read from it", source.path);
  options.reading.use->has_read_text = true;
  if (format == GraphFormat::graphml) return read_graphml(source, options, logger);
  if (!source.selection.empty())
    throw bad_input("{} is not a table, so it has no columns to select", source.path);
  const auto read = format == GraphFormat::mtx      ? read_matrix_market
                    : format == GraphFormat::dimacs ? read_dimacs
                                                    : read_metis;
  return read(options.reading.text_file(source.path), options);
}

}  // namespace

Graph graph_of_edges(const std::string& name, Vertices vertices, EdgeList list, int threads) {
  if (vertices.size() > most_vertices)
    throw bad_input("{}: a graph has from 1 to {} vertices, not {}", name, most_vertices, vertices.size());
  sort_edges(list.edges, vertices.size(), threads);
  return {name, "", std::move(vertices), std::move(list)};
}

bool is_graph_file(const Source& source, const ReadOptions& options) {
  const SourceKind kind = kind_of(source);
  return kind == SourceKind::converted_graph || (kind == SourceKind::text && recognise(source, options));
}

Graph read_graph(const Source& source, const GraphOptions& options, const Logger& logger) {
  Graph graph = read_any_graph(source, options, logger);
  graph.is_directed = options.directed || (graph.is_directed && !options.undirected);
  return graph;
}

}  // namespace rankwise::io
