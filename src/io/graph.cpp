#include "src/io/graph.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "src/io/graph_formats.hpp"
#include "src/io/hdf5.hpp"
#include "src/io/hdf5_array.hpp"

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
  if (hdf5::is_hdf5_file(source.path)) {
    if (options.format.value_or(GraphFormat::matrix) != GraphFormat::matrix) {
      throw bad_input("{} is an HDF5 file, from which only --format matrix is read", source.path);
    }
    return matrix_graph(open_hdf5_array(source, options.reading), options);
  }
  const std::string extension = source.extension();
  if (extension == ".h5" || extension == ".hdf5" || extension == ".nc") {
    throw bad_input("{} is not a readable HDF5 or netCDF-4 file", source.path);
  }

  const TextFile file = TextFile::load(source.path);
  const std::optional<GraphFormat> format = options.format ? options.format : recognise(file, extension);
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
