#include "src/io/graph.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "src/io/graph_formats.hpp"
#include "src/io/open_array.hpp"

namespace rankwise::io {
namespace {

/// By its first words where a format has some, and else by its extension. None for a table.
std::optional<GraphFormat> recognise(const TextFile& file, const std::string& extension) {
  if (boost::istarts_with(file.text, "%%MatrixMarket") || extension == ".mtx") return GraphFormat::mtx;
  Records lines(file.text, ' ', "c");
  const bool has_problem_line =
      lines.next() && lines.width() == 4 && lines.cells()[0] == "p" && lines.cells()[1] == "sp";
  if (has_problem_line || extension == ".gr") return GraphFormat::dimacs;
  if (extension == ".graph" || extension == ".metis") return GraphFormat::metis;
  return std::nullopt;
}

}  // namespace

Graph read_graph(const Source& source, const GraphOptions& options, const Console& console) {
  if (holds_arrays(source)) {
    if (options.format.value_or(GraphFormat::matrix) != GraphFormat::matrix) {
      throw bad_input("{} is not text, so only --format matrix is read from it", source.path);
    }
    return matrix_graph(open_array(source, options.reading, console), options);
  }

  const TextFile file = TextFile::load(source.path);
  const std::optional<GraphFormat> format =
      options.format ? options.format : recognise(file, source.extension());
  if (!format || format == GraphFormat::edges || format == GraphFormat::matrix) {
    return read_graph_table(file, source, options, console);
  }
  if (!source.selection.empty())
    throw bad_input("{} is not a table, so it has no columns to select", source.path);
  const auto read = format == GraphFormat::mtx      ? read_matrix_market
                    : format == GraphFormat::dimacs ? read_dimacs
                                                    : read_metis;
  return read(file, options);
}

}  // namespace rankwise::io
