// Every pair measured, at the speed of memory. Each warp keeps a list, and the lists are merged in two steps.
#include "kernels/knn/warp_lists.cuh"
#include "kernels/runtime/launch.cuh"

namespace rankwise::knn::gpu {
namespace {

constexpr int scan_warps = 8;
constexpr int merge_warps = 16;
constexpr int blocks_per_processor = 4;
// Rows of up to this width are measured by one lane each, which loads several at a time.
constexpr int narrow_width = 4;
constexpr int narrow_bytes_per_lane = 64;

struct WideRows {
  static constexpr int per_turn = warp_size;

  const Search& search;
  int64_t query;

  template <class List>
  __device__ void offer(int64_t first, List& list) const {
    const int64_t row = first + lane_id();
    list.offer(measure_rows(search, query, row < search.data.rows ? row : -1));
  }
};

template <Metric M, class T, int Lanes>
struct NarrowRows {
  static constexpr int per_lane = narrow_bytes_per_lane / (Lanes * sizeof(T));
  static constexpr int per_turn = warp_size * per_lane;

  const Search& search;
  double query[Lanes];

  __device__ NarrowRows(const Search& whole, int64_t index) : search(whole) {
    for (int axis = 0; axis < Lanes; ++axis)
      query[axis] = axis < search.width() ? search.query(index)[axis] : 0;
  }

  template <class List>
  __device__ void offer(int64_t first, List& list) const {
    const auto width = static_cast<int>(search.width());
    const auto last = static_cast<int>(min(search.data.rows - first, int64_t{per_turn})) - 1;
    const T* const rows = reinterpret_cast<const T*>(search.data.address) + first * width;
    T points[per_lane][Lanes];
#pragma unroll
    for (int step = 0; step < per_lane; ++step) {
      const T* const point = rows + min(step * warp_size + lane_id(), last) * width;
      for (int axis = 0; axis < Lanes; ++axis) points[step][axis] = axis < width ? __ldg(point + axis) : 0;
    }
#pragma unroll
    for (int step = 0; step < per_lane; ++step) {
      bool is_sound = true;
      const auto coordinate = [&](int64_t axis) {
        const double value = points[step][axis];
        is_sound &= search.allows(value);
        return value;
      };
      const double distance = distance_between<M, Lanes>(query, coordinate, Lanes);
      if (!__any_sync(all_lanes, !is_sound || distance <= list.farthest().distance)) continue;
      const int index = step * warp_size + lane_id();
      const int64_t row = search.first_row + first + index;
      if (!is_sound) search.errors->data.note(row);
      list.offer(index <= last ? Neighbour{distance, row} : Neighbour::nobody());
    }
  }
};

/// Of the rows that a lane is offered.
struct LeastDistance {
  double least = HUGE_VAL;

  __device__ static Neighbour farthest() { return Neighbour::nobody(); }
  __device__ void offer(Neighbour own) { least = fmin(least, own.distance); }
};

/// Each block finds the least distance in another part of the rows. So k rows are as near as the largest of
/// k.
template <class Rows>
__global__ void __launch_bounds__(warp_size* warp_size)
    sample_rows(const __grid_constant__ Search search, double* of_blocks) {
  await_earlier_kernels();
  __shared__ double of_warps[warp_size];
  LeastDistance found;
  const int64_t spacing = search.data.rows / (gridDim.y * warp_size);
  Rows{search, blockIdx.x}.offer((warp_id() * gridDim.y + blockIdx.y) * spacing, found);
  const double least = least_in_warp(found.least);
  if (lane_id() == 0) of_warps[warp_id()] = least;
  __syncthreads();
  const double of_block = least_in_warp(of_warps[lane_id()]);
  if (threadIdx.x == 0) of_blocks[blockIdx.x * gridDim.y + blockIdx.y] = of_block;
}

/// Takes no row beyond a bound, which spares the many lists of a scan from filling.
struct BoundedList {
  WarpList& list;
  Neighbour bound;

  __device__ const Neighbour& farthest() const { return bound; }
  __device__ void offer(Neighbour own) {
    list.offer(own < bound ? own : Neighbour::nobody());
    if (list.farthest() < bound) bound = list.farthest();
  }
};

/// Each of `threads` has a sorted list at a time, and goes down it for as long as any in its warp may count.
__device__ void offer_lists(WarpList& list, const Neighbour* lists, int count, int k, int thread,
                            int threads) {
  for (int own = thread; own - lane_id() < count; own += threads) {
    const auto at = [&](int place) {
      return own < count && place < k ? lists[own * k + place] : Neighbour::nobody();
    };
    Neighbour next = at(0);
    for (int place = 1; __any_sync(all_lanes, next < list.farthest()); ++place) {
      const Neighbour offered = next;
      next = at(place);
      list.offer(offered);
    }
  }
}

/// The first warp takes in the lists of the others, and stores the outcome.
__device__ void store_list_of_block(WarpList& list, int k, Neighbour* to) {
  __syncthreads();
  if (warp_id() != 0) return;
  offer_lists(list, WarpList::of_warp(1, k), blockDim.x / warp_size - 1, k, lane_id(), warp_size);
  list.store(to);
}

/// In each turn the blocks of a query read one stretch of rows together.
template <class Rows>
__global__ void __launch_bounds__(scan_warps* warp_size, blocks_per_processor)
    scan_rows(const __grid_constant__ Search search, Shuffle stretches, const double* samples,
              Neighbour* of_blocks) {
  await_earlier_kernels();
  const auto k = static_cast<int>(search.k());
  const Rows rows{search, blockIdx.x};
  WarpList list(k, nullptr);
  BoundedList bounded{list, Neighbour::nobody()};
  if (samples != nullptr) bounded.bound.distance = -least_in_warp(-samples[blockIdx.x * k + lane_id() % k]);
  const int64_t warp = blockIdx.y * scan_warps + warp_id();
  for (int64_t turn = 0, stretch = 0; turn < stretches.count; ++turn, stretch = stretches.after(stretch)) {
    const int64_t first = (stretch * gridDim.y * scan_warps + warp) * Rows::per_turn;
    if (first < search.data.rows) rows.offer(first, bounded);
  }
  store_list_of_block(list, k, of_blocks + (int64_t{blockIdx.x} * gridDim.y + blockIdx.y) * k);
}

__global__ void __launch_bounds__(merge_warps* warp_size)
    merge_blocks(Matrix<Neighbour> best, const Neighbour* of_blocks, int blocks) {
  await_earlier_kernels();
  const auto k = static_cast<int>(best.columns());
  Neighbour* const known = best.address() + int64_t{blockIdx.x} * k;
  WarpList list(k, warp_id() == 0 ? known : nullptr);
  offer_lists(list, of_blocks + int64_t{blockIdx.x} * blocks * k, blocks, k, threadIdx.x, blockDim.x);
  store_list_of_block(list, k, known);
}

template <class Rows>
void scan_with(Device& device, const Search& search, int64_t workspace) {
  constexpr int64_t rows_per_sampled_row = 16;
  const int64_t list_bytes = search.k() * (sizeof(Neighbour) + sizeof(double));
  const bool samples = search.k() <= warp_size && workspace >= list_bytes &&
                       search.data.rows >= rows_per_sampled_row * search.k() * warp_size * Rows::per_turn;
  const int64_t lists =
      std::min<int64_t>(workspace / (samples ? list_bytes : search.k() * sizeof(Neighbour)),
                        gpu_attribute(cudaDevAttrMultiProcessorCount) * blocks_per_processor);
  Stream& stream = device.stream();
  const Buffer<Neighbour> of_blocks(device, lists * search.k());
  const Buffer<double> least(device, samples ? lists * search.k() : 0);
  for (const Range queries : Range{0, search.queries.rows()}.pieces(lists)) {
    const int64_t block_turns = ceil_div(search.data.rows, scan_warps * Rows::per_turn);
    const int64_t blocks = std::min(lists / queries.size(), block_turns);
    const Search part = search.of_queries(queries);
    if (samples) {
      launch(stream, sample_rows<Rows>, {dim3(queries.size(), search.k()), warp_size * warp_size}, part,
             least.span().address());
    }
    const ListBlock scanning(search.k(), scan_warps);
    launch(stream, scan_rows<Rows>, {dim3(queries.size(), blocks), scanning.threads(), scanning.shared_bytes},
           part, Shuffle(ceil_div(block_turns, blocks)), least.span().address(), of_blocks.span().address());
    const ListBlock merging(search.k(), merge_warps);
    launch(stream, merge_blocks, {queries.size(), merging.threads(), merging.shared_bytes}, part.best,
           of_blocks.span().address(), static_cast<int>(blocks));
  }
}

}  // namespace

void scan(Device& device, const Search& search, int64_t workspace) {
  if (search.width() > narrow_width || search.data.type.is_integer())
    return scan_with<WideRows>(device, search, workspace);
  TypeSet<float, double>::visit(search.data.type, [&]<class T>(T) {
    with_metric(search.metric, [&]<Metric M>(MetricTag<M>) {
      if (search.width() <= 2) return scan_with<NarrowRows<M, T, 2>>(device, search, workspace);
      scan_with<NarrowRows<M, T, narrow_width>>(device, search, workspace);
    });
  });
}

}  // namespace rankwise::knn::gpu
