// A square array as a graph.
#include <fmt/ranges.h>
#include <unordered_map>

#include "src/core/base/adjusted_matrix.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/graphs/vertex_names.hpp"

namespace rankwise::io {
namespace {

/// Of narrow integers, as int32 with 0 in the gaps.
class GapsAsZeros final : public Array {
 public:
  GapsAsZeros(ArrayPointer unmarked, int32_t gap)
      : Array(unmarked->description()), original_(std::move(unmarked)), gap_(gap) {}

  void read(const Box& box, std::byte* to, int threads) override {
    original_->read(box, to, threads);
    auto* const cells = reinterpret_cast<int32_t*>(to);
    const int64_t count = volume(box);
    const int32_t gap = gap_;
#pragma omp parallel for simd num_threads(threads)
    for (int64_t cell = 0; cell < count; ++cell) cells[cell] = cells[cell] == gap ? 0 : cells[cell];
  }

 private:
  ArrayPointer original_;
  int32_t gap_;
};

/// Gaps widen integers to int64, and a default fill alone is not worth twice the bytes.
ArrayPointer as_weights(ArrayPointer matrix, const GraphOptions& options) {
  const Array::Description stored = matrix->description();
  if (!stored.has_default_marker || !stored.marker || stored.packing ||
      (stored.type.bytes > 2 && stored.type != type_of<int32_t>))
    return widened(std::move(matrix));
  const auto gap = stored.type == type_of<int16_t> ? int32_t{static_cast<int16_t>(*stored.marker)}
                                                   : static_cast<int32_t>(*stored.marker);
  Array::Description plain = stored;
  plain.marker.reset();
  matrix = widened(redescribed(std::move(matrix), plain));
  if (!options.zero_edges) return std::make_unique<GapsAsZeros>(std::move(matrix), gap);

  constexpr int64_t cells_scanned = 1 << 22;
  const bool has_gap = std::ranges::any_of(
      split(whole(stored.shape), cells_scanned, stored.chunk_shape), [&](const Box& part) {
        return std::ranges::count(read_values<int32_t>(*matrix, part, options.reading.team.threads), gap) > 0;
      });
  plain = matrix->description();
  if (has_gap) plain.marker = static_cast<uint32_t>(gap);
  return widened(redescribed(std::move(matrix), plain));
}

/// With its columns in the order of the rows. Labels that are all strangers, such as V1 and V2, only count.
ArrayPointer in_order_of_rows(ArrayPointer matrix, const std::vector<std::string>& rows,
                              const std::vector<std::string>& columns) {
  if (rows == columns || rows.empty() || columns.empty()) return matrix;
  std::unordered_map<std::string_view, int64_t> places;
  for (int64_t place = 0; place < std::ssize(columns); ++place) places[columns[place]] = place;
  std::vector<int64_t> order;
  order.reserve(rows.size());
  for (const std::string& label : rows) order.push_back(places.contains(label) ? places[label] : no_index);
  const auto stranger = std::ranges::find(order, no_index);
  if (stranger == order.end()) return taken(std::move(matrix), 1, std::move(order));
  // R mends names such as "New York" in the header alone.
  for (int64_t row = 0; row < std::ssize(order); ++row) {
    if (order[row] == no_index || order[row] == row) continue;
    throw bad_input(
        "{}: the rows and the columns have different labels, such as {}; a graph's matrix needs the same",
        matrix->description().label, excerpt(rows[stranger - order.begin()]));
  }
  return matrix;
}

}  // namespace

Graph matrix_graph(ArrayPointer matrix, const GraphOptions& options, std::vector<std::string> row_labels,
                   const std::vector<std::string>& column_labels) {
  const std::string name = matrix->description().label;
  const std::vector<int64_t> shape = matrix->description().shape;
  if (shape.size() != 2 || shape[0] != shape[1]) {
    throw bad_input("{} has the shape {}, but the matrix of a graph is square", name,
                    shape.empty() ? "of a scalar" : fmt::format("{}", fmt::join(shape, " x ")));
  }
  if (shape[0] < 1 || shape[0] > most_vertices) {
    throw bad_input("{}: a graph has from 1 to {} vertices, not {}", name, most_vertices, shape[0]);
  }
  matrix = in_order_of_rows(as_weights(std::move(matrix), options), row_labels, column_labels);
  if (row_labels.empty()) row_labels = column_labels;
  matrix = adjusted_matrix(std::move(matrix), {options.undirected, options.unweighted, options.zero_edges});
  std::string units = matrix->description().units;
  return {name, std::move(units),
          row_labels.empty() ? Vertices(Range{0, shape[0]}) : labelled_vertices(std::move(row_labels), name),
          WeightMatrix{std::move(matrix), options.zero_edges}};
}

}  // namespace rankwise::io
