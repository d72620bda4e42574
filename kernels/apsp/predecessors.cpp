#include "kernels/apsp/predecessors.hpp"

#include <algorithm>

#include "build_info.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise::apsp {
namespace {

constexpr int32_t unseen = -1;

template <class T>
void search(const T* distance, int64_t source, int64_t vertices, const Adjacency& edges, int32_t* before,
            int32_t* scratch) {
  const Span<const T> weights = edges.weights.bytes().as<const T>();
  int32_t* hops = scratch;
  int32_t* queue = scratch + vertices;
  std::fill_n(hops, vertices, unseen);
  std::fill_n(before, vertices, no_predecessor);
  const int64_t reachable = vertices - std::count(distance, distance + vertices, unreachable<T>);

  hops[source] = 0;
  queue[0] = static_cast<int32_t>(source);
  for (int64_t head = 0, tail = 1; head < tail && tail < reachable;) {
    for (const int64_t level_end = tail; head < level_end; ++head) {
      const int32_t from = queue[head];
      for (int64_t edge = edges.starts[from]; edge < edges.starts[from + 1]; ++edge) {
        const int32_t to = edges.targets[edge];
        if (uint64_t{distance[from]} + weights[edge] != distance[to]) continue;
        if (hops[to] == unseen) {
          hops[to] = hops[from] + 1;
          before[to] = from;
          queue[tail++] = to;
        } else if (hops[to] == hops[from] + 1) {
          before[to] = std::min(before[to], from);
        }
      }
    }
  }
}

template <class T>
void search_from_each(int threads, const DistanceRows& distances, const Adjacency& edges,
                      Matrix<int32_t> predecessors, Span<int32_t> scratch) {
  const Matrix<const T> entries = distances.entries.as<const T>();
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int64_t row = 0; row < entries.rows(); ++row) {
    search(&entries(row, 0), distances.source_of(row), distances.vertices, edges, &predecessors(row, 0),
           &scratch[row * search_cells_per_vertex * distances.vertices]);
  }
}

}  // namespace

void trace_predecessors(Stream& stream, const DistanceRows& distances, const Adjacency& edges,
                        Matrix<int32_t> predecessors, Span<int32_t> scratch) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::trace_predecessors(stream, distances, edges, predecessors, scratch);
  }
  DistanceTypes::visit(distances.entries.type(), [&]<class T>(T) {
    search_from_each<T>(stream.threads(), distances, edges, predecessors, scratch);
  });
}

}  // namespace rankwise::apsp
