// Matrix Market: a banner, the size, then entries with their coordinates or a whole array by columns.
#include <boost/algorithm/string/case_conv.hpp>

#include "src/io/edge_collector.hpp"
#include "src/io/graph_formats.hpp"
#include "src/io/numbered_lines.hpp"

namespace rankwise::io {
namespace {

struct Banner {
  bool is_array = false;
  bool is_pattern = false;
  bool is_symmetric = false;
};

Banner read_banner(const TextFile& file, const ReadOptions& options) {
  NumberedLines lines(file, options, "");
  if (!lines.next()) throw bad_input("{} holds no data", file.path);
  const auto word = [&](int64_t cell) { return boost::to_lower_copy(std::string(lines[cell])); };
  if (lines.width() != 5 || !word(0).ends_with("%matrixmarket") || word(1) != "matrix") {
    throw lines.error(
        "a Matrix Market file starts with '%%MatrixMarket matrix LAYOUT FIELD SYMMETRY'; for another format, "
        "give --format");
  }
  const Banner banner{word(2) == "array", word(3) == "pattern", word(4) == "symmetric"};
  if (!banner.is_array && word(2) != "coordinate")
    throw lines.error("the layout {} is neither coordinate nor array", excerpt(lines[2]));
  const bool has_numbers = word(3) == "real" || word(3) == "double" || word(3).ends_with("integer");
  if (!has_numbers && (!banner.is_pattern || banner.is_array)) {
    throw lines.error("the field {} cannot give weights; it must be real, integer or pattern",
                      excerpt(lines[3]));
  }
  if (!banner.is_symmetric && word(4) != "general")
    throw lines.error("the symmetry {} is neither general nor symmetric; save the matrix as general",
                      excerpt(lines[4]));
  return banner;
}

void read_coordinates(NumberedLines& lines, Banner banner, EdgeCollector& edges) {
  const int64_t promised = lines.count(2, "entries");
  int64_t entries = 0;
  for (; lines.next(); ++entries) {
    lines.require_width(banner.is_pattern ? 2 : 3, banner.is_pattern ? "ROW COLUMN" : "ROW COLUMN VALUE");
    const int64_t row = lines.vertex(0);
    if (banner.is_pattern) {
      edges.add(row, lines.vertex(1));
    } else {
      edges.add(row, lines.vertex(1), lines[2], lines.line());
    }
  }
  lines.require_total(entries, promised, "entries");
}

/// As in any matrix, 0 and missing values are no edge. A symmetric array lists its lower triangle.
void read_array(NumberedLines& lines, Banner banner, int64_t size, bool zero_edges, EdgeCollector& edges) {
  int64_t entries = 0;
  for (int64_t row = 0, column = 0; lines.next(); ++entries) {
    lines.require_width(1, "VALUE");
    const Cell weight = edges.read(lines[0]);
    const bool is_edge = weight.is_word() || (weight.is_number() && (zero_edges || weight.real != 0));
    if (is_edge && column < size) edges.add(row, column, weight, lines[0], lines.line());
    if (++row >= size) {
      ++column;
      row = banner.is_symmetric ? column : 0;
    }
  }
  lines.require_total(entries, banner.is_symmetric ? size * (size + 1) / 2 : size * size, "entries");
}

}  // namespace

Graph read_matrix_market(const TextFile& file, const GraphOptions& options) {
  const Banner banner = read_banner(file, options.reading);
  NumberedLines lines(file, options.reading, "%#");
  if (!lines.next()) throw bad_input("{} ends before the line that gives its size", file.path);
  lines.require_width(banner.is_array ? 2 : 3, banner.is_array ? "ROWS COLUMNS" : "ROWS COLUMNS ENTRIES");
  const int64_t size = lines.vertex_count(0);
  if (lines.count(1, "columns") != size)
    throw lines.error("the matrix is {} x {}, but a graph's is square", size, lines[1]);

  EdgeCollector edges(file, options);
  if (banner.is_symmetric) edges.make_undirected();
  if (banner.is_array) {
    read_array(lines, banner, size, options.zero_edges, edges);
  } else {
    read_coordinates(lines, banner, edges);
  }
  return edges.finish(lines.vertices());
}

}  // namespace rankwise::io
