#include "src/io/graphs/numbered_lines.hpp"

#include <filesystem>
#include <numeric>

namespace rankwise::io {

int64_t NumberedLines::vertex_count(int64_t cell) {
  vertices_ = count(cell, "vertices");
  if (vertices_ < 1 || vertices_ > most_vertices)
    throw error("a graph has from 1 to {} vertices, not {}", most_vertices, vertices_);
  return vertices_;
}

void NumberedLines::require_total(int64_t found, int64_t promised, std::string_view things) const {
  if (found == promised) return;
  throw bad_input("{}: the header promises {} {}, but the file has {}; {}", file_.path, promised, things,
                  found, found < promised ? "is it cut off?" : "correct the header");
}

int64_t NumberedLines::take_usual_lines(const UsualLine& usual, std::span<uint32_t> integers,
                                        EdgeCollector& edges) {
  int64_t total = 0;
  while (const int64_t lines =
             integers.empty() ? 0 : take_integer_lines(usual.start, usual.width, integers)) {
    for (int64_t index = 0; index < lines; ++index) {
      const uint32_t* const cells = &integers[index * usual.width];
      for (const int64_t id : {cells[0], cells[1]}) {
        if (id < 1 || id > vertices_) throw no_vertex(line() + index, std::to_string(id));
      }
      edges.add(cells[0] - 1, cells[1] - 1, usual.width == 3 ? cells[2] : 1);
    }
    total += lines;
  }
  return total;
}

int64_t NumberedLines::Body::likely_edges(int64_t promised) const {
  constexpr int64_t usual_least_bytes = 10;
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(header_.file_.path));
  return std::min(promised, bytes / usual_least_bytes) / tasks() * 9 / 8;
}

NumberedLines::Body::Body(const NumberedLines& header, const GraphOptions& options, bool with_blanks,
                          bool are_numbered)
    : header_(header),
      options_(options),
      with_blanks_(with_blanks),
      stretches_(cut_into_stretches(header.file_, header.dialect_, header.position())) {
  first_numbers_ = team().map(tasks(), [&](int64_t task) {
    int64_t count = 0;
    if (!are_numbered || task + 1 == tasks()) return count;
    for (NumberedLines lines = lines_of(task); advance(lines);) ++count;
    return count;
  });
  std::exclusive_scan(first_numbers_.begin(), first_numbers_.end(), first_numbers_.begin(), int64_t{0});
}

Graph NumberedLines::Body::graph() && {
  Graph graph = graph_of_edges(header_.file_.path, Vertices(Range{1, header_.vertices_ + 1}),
                               std::move(list_), team().threads);
  graph.is_directed = is_directed_;
  return graph;
}

}  // namespace rankwise::io
