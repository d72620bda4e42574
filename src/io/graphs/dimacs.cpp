// The shortest-path format of the 9th DIMACS challenge: "p sp VERTICES ARCS", then "a FROM TO WEIGHT".
// Also that of the 2nd, whose graphs are undirected: "p edge VERTICES EDGES", then "e FROM TO".
#include "src/io/graphs/edge_collector.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/graphs/numbered_lines.hpp"

namespace rankwise::io {

namespace {

Graph read_dimacs_edges(NumberedLines& lines, const GraphOptions& options) {
  const int64_t promised = lines.count(3, "edges");
  NumberedLines::Body body(lines, options, false, false);
  const auto found = body.read_edges<int64_t>(
      !options.directed,
      [](const NumberedLines& line, int64_t /*number*/, EdgeCollector& edges) {
        if (line[0] == "n") return 0;  // the weight of a vertex
        if (line[0] != "e")
          throw line.error("expected 'e FROM TO', but the line starts with {}", excerpt(line[0]));
        if (line.width() != 4) line.require_width(3, "e FROM TO");
        const int64_t from = line.vertex(1);
        line.width() == 4 ? edges.add(from, line.vertex(2), line[3], line.line())
                          : edges.add(from, line.vertex(2));
        return 1;
      },
      {"e ", 2, promised});
  // Some files count each edge in both directions.
  if (2 * found != promised) lines.require_total(found, promised, "edges");
  return std::move(body).graph();
}

}  // namespace

bool is_dimacs_problem(std::string_view word) {
  return word == "sp" || word == "edge" || word == "edges" || word == "col";
}

Graph read_dimacs(const TextFile& file, const GraphOptions& options) {
  NumberedLines lines(file, options.reading, "c#%");
  if (!lines.next()) throw bad_input("{} holds no data", file.path);
  if (lines.width() != 4 || lines[0] != "p" || !is_dimacs_problem(lines[1])) {
    throw lines.error(
        "a DIMACS file starts with 'p sp VERTICES ARCS' or 'p edge VERTICES EDGES'; for another format, give "
        "--format");
  }
  lines.vertex_count(2);
  if (lines[1] != "sp") return read_dimacs_edges(lines, options);
  const int64_t promised = lines.count(3, "arcs");

  NumberedLines::Body body(lines, options, false, false);
  const auto arcs = body.read_edges<int64_t>(
      false,
      [](const NumberedLines& line, int64_t /*number*/, EdgeCollector& edges) {
        if (line[0] != "a")
          throw line.error("expected 'a FROM TO WEIGHT', but the line starts with {}", excerpt(line[0]));
        line.require_width(4, "a FROM TO WEIGHT");
        const int64_t from = line.vertex(1);
        edges.add(from, line.vertex(2), line[3], line.line());
        return 1;
      },
      {"a ", 3, promised});
  lines.require_total(arcs, promised, "arcs");
  return std::move(body).graph();
}

}  // namespace rankwise::io
