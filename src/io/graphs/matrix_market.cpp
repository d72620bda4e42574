// Matrix Market: a banner, the size, then entries with their coordinates or a whole array by columns.
#include <boost/algorithm/string/case_conv.hpp>

#include "src/io/graphs/edge_collector.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/graphs/numbered_lines.hpp"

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

void read_coordinates(const NumberedLines& line, Banner banner, EdgeCollector& edges) {
  line.require_width(banner.is_pattern ? 2 : 3, banner.is_pattern ? "ROW COLUMN" : "ROW COLUMN VALUE");
  const int64_t row = line.vertex(0);
  banner.is_pattern ? edges.add(row, line.vertex(1)) : edges.add(row, line.vertex(1), line[2], line.line());
}

/// The row and column of an entry. A symmetric array lists its lower triangle.
std::pair<int64_t, int64_t> place_of_entry(int64_t entry, int64_t size, bool is_symmetric) {
  if (!is_symmetric) return {entry % size, entry / size};
  // Counted from the end, the columns have 1, 2, 3 and more entries.
  const int64_t from_end = size * (size + 1) / 2 - 1 - entry;
  const auto columns = static_cast<int64_t>((std::sqrt(8.0L * from_end + 1) - 1) / 2);
  return {size - 1 - (from_end - columns * (columns + 1) / 2), size - 1 - columns};
}

/// As in any matrix, 0 and missing values are no edge.
void read_entry(const NumberedLines& line, std::pair<int64_t, int64_t> place, bool zero_edges,
                EdgeCollector& edges) {
  line.require_width(1, "VALUE");
  const Cell weight = edges.read(line[0]);
  if (weight.is_word() || (weight.is_number() && (zero_edges || weight.real != 0)))
    edges.add(place.first, place.second, weight, line[0], line.line());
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

  const int64_t promised = !banner.is_array      ? lines.count(2, "entries")
                           : banner.is_symmetric ? size * (size + 1) / 2
                                                 : size * size;
  NumberedLines::Body body(lines, options, false, banner.is_array);
  const auto entries = body.read_edges<int64_t>(
      banner.is_symmetric,
      [&](const NumberedLines& line, int64_t entry, EdgeCollector& edges) {
        if (!banner.is_array) read_coordinates(line, banner, edges);
        if (banner.is_array && entry < promised)
          read_entry(line, place_of_entry(entry, size, banner.is_symmetric), options.zero_edges, edges);
        return 1;
      },
      banner.is_array ? NumberedLines::UsualLine{}
                      : NumberedLines::UsualLine{"", banner.is_pattern ? 2 : 3, promised});
  lines.require_total(entries, promised, "entries");
  return std::move(body).graph();
}

}  // namespace rankwise::io
