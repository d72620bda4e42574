// A block takes one source. A thread takes a vertex, and a warp one with many edges.
#include "kernels/apsp/source_paths.hpp"
#include "kernels/runtime/launch.cuh"

namespace rankwise::apsp::gpu {
namespace {

constexpr int warp_lanes = 32;
constexpr int most_threads = 1024;
constexpr int64_t most_edges_for_a_thread = 48;
constexpr int terms_in_flight = 4;

struct WholeBlock {
  int32_t& queued;

  template <class Body>
  __device__ static void for_each(int64_t count, Body body) {
#pragma unroll 4
    for (int64_t index = threadIdx.x; index < count; index += blockDim.x) body(index);
  }

  template <class Value, class Term, class Join>
  __device__ static Value fold_by_warp(int32_t vertex, Range edges, Value neutral, Term term, Join join) {
    Value value = neutral;
    for (int64_t first = edges.begin; first < edges.end; first += terms_in_flight * warp_lanes) {
      Value terms[terms_in_flight];
#pragma unroll
      for (int turn = 0; turn < terms_in_flight; ++turn) {
        const int64_t edge = first + turn * warp_lanes + threadIdx.x % warp_lanes;
        terms[turn] = edge < edges.end ? term(vertex, edge) : neutral;
      }
#pragma unroll
      for (const Value own : terms) {
        for (uint32_t lanes = __ballot_sync(~0U, own != neutral); lanes != 0; lanes &= lanes - 1)
          value = join(value, __shfl_sync(~0U, own, __ffs(lanes) - 1));
      }
    }
    return value;
  }

  template <class VertexAt, class Value, class Term, class Join, class Finish>
  __device__ static void fold(Range places, VertexAt vertex_at, const int64_t* starts, Value neutral,
                              Term term, Join join, Finish finish) {
    const int lane = threadIdx.x % warp_lanes;
    // Hubs often lie side by side, and must go to different warps.
    const int own = lane * (blockDim.x / warp_lanes) + threadIdx.x / warp_lanes;
    for (int64_t first = places.begin; first < places.end; first += blockDim.x) {
      const int32_t vertex = first + own < places.end ? vertex_at(first + own) : -1;
      const Range edges = vertex < 0 ? Range{} : Range{starts[vertex], starts[vertex + 1]};
      const bool is_hub = edges.size() > most_edges_for_a_thread;
      Value value = neutral;
#pragma unroll terms_in_flight
      for (int64_t edge = edges.begin; edge < (is_hub ? 0 : edges.end); ++edge)
        value = join(value, term(vertex, edge));
      for (uint32_t hubs = __ballot_sync(~0U, is_hub); hubs != 0; hubs &= hubs - 1) {
        const int holder = __ffs(hubs) - 1;
        const int32_t hub = __shfl_sync(~0U, vertex, holder);
        const Value found = fold_by_warp(hub, {starts[hub], starts[hub + 1]}, neutral, term, join);
        if (lane == holder) value = found;
      }
      if (vertex >= 0) finish(vertex, value);
    }
  }

  __device__ static void wait() { __syncthreads(); }
  __device__ static bool count_down(int32_t& count) { return atomicSub(&count, 1) == 1; }
  __device__ int64_t next_place() const { return atomicAdd(&queued, 1); }
  /// Waits for all threads.
  __device__ int64_t places() const {
    __syncthreads();
    const int32_t count = queued;
    __syncthreads();
    return count;
  }
};

template <class Paths>
__global__ void __launch_bounds__(most_threads)
    count_from_sources(Paths paths, bool goes_back, int32_t* has_overflown) {
  await_earlier_kernels();
  __shared__ int32_t queued;
  if (threadIdx.x == 0) queued = 0;
  __syncthreads();
  WholeBlock team{queued};
  paths.count(team, blockIdx.x, goes_back, has_overflown);
}

}  // namespace

void count_paths(Stream& stream, const CountedGraph& graph, const SourceCells& cells,
                 int32_t* has_overflown) {
  const int64_t threads = std::min<int64_t>(round_up(ceil_div(graph.width, 2), 2 * warp_lanes), most_threads);
  visit_source_paths(graph, cells, [&]<class Paths>(const Paths& paths) {
    launch(stream, count_from_sources<Paths>, {cells.sources.size(), threads}, paths, graph.goes_back,
           has_overflown);
  });
}

}  // namespace rankwise::apsp::gpu
