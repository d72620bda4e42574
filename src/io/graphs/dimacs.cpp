// The shortest-path format of the 9th DIMACS challenge: "p sp VERTICES ARCS", then "a FROM TO WEIGHT".
#include "src/io/graphs/edge_collector.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/graphs/numbered_lines.hpp"

namespace rankwise::io {

Graph read_dimacs(const TextFile& file, const GraphOptions& options) {
  NumberedLines lines(file, options.reading, "c#%");
  if (!lines.next()) throw bad_input("{} holds no data", file.path);
  if (lines.width() != 4 || lines[0] != "p" || lines[1] != "sp") {
    throw lines.error("a DIMACS file starts with 'p sp VERTICES ARCS'; for another format, give --format");
  }
  lines.vertex_count(2);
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
