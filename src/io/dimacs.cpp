// The shortest-path format of the 9th DIMACS challenge: "p sp VERTICES ARCS", then "a FROM TO WEIGHT".
#include "src/io/edge_collector.hpp"
#include "src/io/graph_formats.hpp"
#include "src/io/numbered_lines.hpp"

namespace rankwise::io {

Graph read_dimacs(const TextFile& file, const GraphOptions& options) {
  NumberedLines lines(file, options.reading, "c#%");
  if (!lines.next()) throw bad_input("{} holds no data", file.path);
  if (lines.width() != 4 || lines[0] != "p" || lines[1] != "sp") {
    throw lines.error("a DIMACS file starts with 'p sp VERTICES ARCS'; for another format, give --format");
  }
  lines.vertex_count(2);
  const int64_t promised = lines.count(3, "arcs");

  EdgeCollector edges(file, options);
  int64_t arcs = 0;
  for (; lines.next(); ++arcs) {
    if (lines[0] != "a")
      throw lines.error("expected 'a FROM TO WEIGHT', but the line starts with {}", excerpt(lines[0]));
    lines.require_width(4, "a FROM TO WEIGHT");
    const int64_t from = lines.vertex(1);
    edges.add(from, lines.vertex(2), lines[3], lines.line());
  }
  lines.require_total(arcs, promised, "arcs");
  return edges.finish(lines.vertices());
}

}  // namespace rankwise::io
