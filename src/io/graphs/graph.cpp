#include "src/io/graphs/graph.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "src/io/graphs/converted_graph.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/open_array.hpp"
#include "src/io/source_kind.hpp"

namespace rankwise::io {
namespace {

/// By its first words where a format has some, and else by its extension. None for a table.
std::optional<GraphFormat> recognise(const Source& source, const ReadOptions& options) {
  const TextFile file{source.first_file().path, options.crew};
  const std::string extension = source.extension();
  Records first(file, whole_lines);
  if ((first.next() && boost::istarts_with(first.cells().front(), "%%MatrixMarket")) || extension == ".mtx")
    return GraphFormat::mtx;
  Records lines(file, {' ', "c", false});
  const bool has_problem_line =
      lines.next() && lines.width() == 4 && lines.cells()[0] == "p" && lines.cells()[1] == "sp";
  if (has_problem_line || extension == ".gr") return GraphFormat::dimacs;
  if (extension == ".graph" || extension == ".metis") return GraphFormat::metis;
  return std::nullopt;
}

}  // namespace

bool is_graph_file(const Source& source, const ReadOptions& options) {
  const SourceKind kind = kind_of(source);
  return kind == SourceKind::converted_graph || (kind == SourceKind::text && recognise(source, options));
}

Graph read_graph(const Source& source, const GraphOptions& options, const Console& console) {
  const SourceKind kind = kind_of(source);
  const std::optional<GraphFormat> format =
      options.format || kind != SourceKind::text ? options.format : recognise(source, options.reading);
  const bool is_tabular = kind != SourceKind::converted_graph &&
                          (!format || format == GraphFormat::edges || format == GraphFormat::matrix);
  if (is_tabular && (is_table(kind) || (kind == SourceKind::datasets && source.selection.size() > 1)))
    return read_graph_table(source, options, console);
  if (is_tabular && format != GraphFormat::edges)
    return matrix_graph(open_array(source, options.reading, console), options);

  if (source.is_pattern())
    throw bad_input("{} matches several graphs, and only edge lists and matrices are joined", source.path);
  if (kind == SourceKind::converted_graph) return read_converted_graph(source.path, options);
  if (kind != SourceKind::text)
    throw bad_input(
        "{} is not text, so only --format matrix is read from it, or edges from a table or from datasets "
        "side by side",
        source.path);
  if (!source.selection.empty())
    throw bad_input("{} is not a table, so it has no columns to select", source.path);
  const auto read = format == GraphFormat::mtx      ? read_matrix_market
                    : format == GraphFormat::dimacs ? read_dimacs
                                                    : read_metis;
  return read({source.path, options.reading.crew}, options);
}

}  // namespace rankwise::io
