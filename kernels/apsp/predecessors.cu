#include <bit>

#include "kernels/apsp/predecessors.hpp"
#include "kernels/runtime/indexing.hpp"
#include "kernels/runtime/launch.cuh"

namespace rankwise::apsp::gpu {
namespace {

constexpr int threads = 512;
constexpr int32_t unseen = std::numeric_limits<int32_t>::max();

/// One block a source. `lanes` neighbouring threads share the edges of a vertex.
template <class T>
__global__ void __launch_bounds__(threads)
    search(Matrix<const T> distances, DistanceRows rows, Span<const int64_t> starts,
           Span<const int32_t> targets, Span<const T> weights, int lanes, Matrix<int32_t> predecessors,
           Span<int32_t> scratch) {
  await_earlier_kernels();
  __shared__ int32_t tail;
  const int64_t vertices = predecessors.columns();
  const int64_t source = rows.source_of(blockIdx.x);
  const T* distance = &distances(blockIdx.x, 0);
  int32_t* before = &predecessors(blockIdx.x, 0);
  int32_t* hops = &scratch[blockIdx.x * search_cells_per_vertex * vertices];
  int32_t* queue = hops + vertices;

  // Only the source is seen, and it counts how many vertices there are to find.
  if (threadIdx.x == 0) {
    queue[0] = static_cast<int32_t>(source);
    tail = 1;
  }
  int64_t reachable = 0;
  for (int64_t first = 0; first < vertices; first += threads) {
    const int64_t vertex = first + threadIdx.x;
    const bool reached = vertex < vertices && distance[vertex] != unreachable<T>;
    if (vertex < vertices) {
      hops[vertex] = vertex == source ? 0 : unseen;
      before[vertex] = reached && vertex != source ? unseen : no_predecessor;
    }
    reachable += __syncthreads_count(reached);
  }

  // A level at a time. The first edge to reach a vertex queues it; all of that level compete to precede it.
  int32_t level = 1;
  for (int64_t head = 0, level_end = 1; head < level_end && level_end < reachable; ++level) {
    for (int64_t place = head + threadIdx.x / lanes; place < level_end; place += threads / lanes) {
      const int32_t from = queue[place];
      const uint64_t so_far = distance[from];
      const int64_t end = starts[from + 1];
      for (int64_t edge = starts[from] + threadIdx.x % lanes; edge < end; edge += lanes) {
        const int32_t to = targets[edge];
        if (so_far + weights[edge] != distance[to]) continue;
        const int32_t earlier = atomicMin(&hops[to], level);
        if (earlier == unseen) queue[atomicAdd(&tail, 1)] = to;
        if (earlier >= level) atomicMin(&before[to], from);
      }
    }
    __syncthreads();
    head = level_end;
    level_end = tail;
    __syncthreads();
  }
}

}  // namespace

void trace_predecessors(Stream& stream, const DistanceRows& distances, const Adjacency& edges,
                        Matrix<int32_t> predecessors, Span<int32_t> scratch) {
  if (predecessors.rows() == 0) return;
  const auto mean_degree = static_cast<uint64_t>(edges.targets.size() / distances.vertices);
  const auto lanes = static_cast<int>(std::bit_floor(std::clamp<uint64_t>(mean_degree, 4, 32)));
  DistanceTypes::visit(distances.entries.type(), [&]<class T>(T) {
    launch(stream, search<T>, {predecessors.rows(), threads}, distances.entries.as<const T>(), distances,
           edges.starts, edges.targets, edges.weights.bytes().as<const T>(), lanes, predecessors, scratch);
  });
}

}  // namespace rankwise::apsp::gpu
