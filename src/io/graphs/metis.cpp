// METIS: "VERTICES EDGES [FORMAT [CONSTRAINTS]]", then the neighbours of each vertex on a line of its own.
#include "src/io/graphs/edge_collector.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/graphs/numbered_lines.hpp"

namespace rankwise::io {
namespace {

struct LineForm {
  int64_t leading_cells = 0;  ///< The vertex's size and weights, which paths do not use.
  bool has_edge_weights = false;
};

/// FORMAT has a binary digit each for vertex sizes, vertex weights and edge weights.
LineForm read_form(const NumberedLines& header) {
  const std::string_view digits = header.width() > 2 ? header[2] : "0";
  if (digits.size() > 3 || digits.find_first_not_of("01") != std::string_view::npos) {
    throw header.error("{} is not a METIS format such as 0, 1 or 011; for another format, give --format",
                       excerpt(digits));
  }
  const auto is_set = [&](size_t place) {
    return digits.size() > place && digits[digits.size() - 1 - place] == '1';
  };
  const int64_t constraints =
      header.width() > 3 ? std::clamp<int64_t>(header.count(3, "vertex weights"), 1, most_vertices) : 1;
  return {(is_set(2) ? 1 : 0) + (is_set(1) ? constraints : 0), is_set(0)};
}

struct Listed {
  int64_t vertices = 0;
  int64_t ends = 0;
  int64_t loops = 0;

  void operator+=(const Listed& other) {
    *this = {vertices + other.vertices, ends + other.ends, loops + other.loops};
  }
};

Listed read_neighbours(const NumberedLines& line, LineForm form, int64_t vertex, EdgeCollector& edges) {
  const int64_t stride = form.has_edge_weights ? 2 : 1;
  if (line.width() < form.leading_cells || (line.width() - form.leading_cells) % stride != 0)
    throw line.error("a weight that the header's format promises is missing");
  Listed listed{1};
  for (int64_t cell = form.leading_cells; cell < line.width(); cell += stride, ++listed.ends) {
    const int64_t neighbour = line.vertex(cell);
    if (neighbour == vertex) ++listed.loops;
    form.has_edge_weights ? edges.add(vertex, neighbour, line[cell + 1], line.line())
                          : edges.add(vertex, neighbour);
  }
  return listed;
}

}  // namespace

Graph read_metis(const TextFile& file, const GraphOptions& options) {
  NumberedLines lines(file, options.reading, "%#");
  if (!lines.next()) throw bad_input("{} holds no data", file.path);
  if (lines.width() < 2 || lines.width() > 4) {
    throw lines.error(
        "a METIS file starts with 'VERTICES EDGES [FORMAT]'; for another format, give --format");
  }
  const int64_t vertices = lines.vertex_count(0);
  const int64_t promised = lines.count(1, "edges");
  const LineForm form = read_form(lines);

  NumberedLines::Body body(lines, options, true, true);
  const auto [listed, ends, loops] =
      body.read_edges<Listed>(true, [&](const NumberedLines& line, int64_t vertex, EdgeCollector& edges) {
        if (vertex < vertices) return read_neighbours(line, form, vertex, edges);
        if (line.width() == 0) return Listed{};
        throw line.error("more lines than the {} vertices of the header; a blank line counts as a vertex",
                         vertices);
      });

  // An edge is listed at both its ends, and a loop once or twice. Editors drop the blank lines of isolated
  // vertices at the end of a file, so those may be absent if no edge is.
  const bool loops_listed_twice = ends % 2 == 0 && ends / 2 == promised;
  if (!loops_listed_twice && ((ends + loops) % 2 != 0 || (ends + loops) / 2 != promised)) {
    lines.require_total(listed, vertices, "vertices");
    throw bad_input(
        "{}: the header promises {} edges, each listed at both its ends, but the file lists {} ends",
        file.path, promised, ends);
  }
  return std::move(body).graph();
}

}  // namespace rankwise::io
