// A warp takes one vertex of one tile, and a launch one level of all tiles.
#include "kernels/apsp/tile.hpp"
#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/indexing.hpp"
#include "kernels/runtime/launch.cuh"

namespace rankwise::apsp::gpu {
namespace {

constexpr int warp_lanes = 32;
constexpr int warps = 8;
constexpr int pack_bytes = tile_bytes(true) / warp_lanes;
constexpr int transposed_vertices = 64;
constexpr int totalled_vertices = 256;

template <class T>
using WarpTile = Tile<T, pack_bytes, warp_lanes>;

template <class T>
struct Tiles {
  static constexpr int sources = tile_bytes(true) / sizeof(T);

  std::byte* memory;
  int64_t bytes_each;
  int64_t vertices;

  /// That of this block, as this lane sees it.
  __device__ WarpTile<T> own() const {
    std::byte* const start = memory + blockIdx.y * bytes_each;
    return {reinterpret_cast<Pack<T, pack_bytes>*>(start) + threadIdx.x,
            reinterpret_cast<int32_t*>(start + vertices * tile_bytes(true))};
  }
};

__device__ int64_t place_in(Range places) { return places.begin + int64_t{blockIdx.x} * warps + threadIdx.y; }

template <class T>
__global__ void clear(Tiles<T> tiles) {
  await_earlier_kernels();
  const WarpTile<T> tile = tiles.own();
  const int64_t first = place_in({}) * warp_lanes;
  if (first + threadIdx.x < tiles.vertices) tile.stamps[first + threadIdx.x] = WarpTile<T>::never;
  for (int64_t place = first; place < first + warp_lanes && place < tiles.vertices; ++place)
    tile.at(place) = Pack<T, pack_bytes>::unreached();
}

template <class T>
__global__ void place_sources(Tiles<T> tiles, Span<const int32_t> sources, Span<const int32_t> places) {
  await_earlier_kernels();
  const WarpTile<T> tile = tiles.own();
  for (int lane = 0; lane < Pack<T, pack_bytes>::size; ++lane) {
    const int64_t row =
        int64_t{blockIdx.y} * Tiles<T>::sources + threadIdx.x * Pack<T, pack_bytes>::size + lane;
    if (row >= sources.size()) return;
    tile.at(places[sources[row]]).lanes[lane] = 0;
    tile.stamps[places[sources[row]]] = 0;
  }
}

/// Few vertices lie above a tile's sources, so they push.
template <class T>
__global__ void climb(Tiles<T> tiles, TypedEdges<T> up, Range level) {
  await_earlier_kernels();
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  const WarpTile<T> tile = tiles.own();
  const int64_t place = place_in(level);
  if (place >= level.end || tile.stamps[place] == WarpTile<T>::never) return;
  const auto own = tile.at(place);
  for (int64_t edge = up.starts[place], end = up.starts[place + 1]; edge < end; ++edge) {
    const int32_t to = up.ends[edge];
    const T weight = up.weights[edge];
    if (threadIdx.x == 0) tile.stamps[to] = 0;
    for (int lane = 0; lane < own.size; ++lane) {
      if (own.lanes[lane] != unreachable<T>)
        atomicMin(reinterpret_cast<Word*>(&tile.at(to).lanes[lane]), own.lanes[lane] + weight);
    }
  }
}

template <class T>
__global__ void cross_core(Tiles<T> tiles, TypedEdges<T> down, Range core, int32_t round,
                           int32_t* last_change) {
  await_earlier_kernels();
  const int64_t place = place_in(core);
  const bool fell = place < core.end && tiles.own().settle_in_core(down, place, round);
  if (__any_sync(~0U, fell) && threadIdx.x == 0 && *last_change != round) *last_change = round;
}

template <class T>
__global__ void come_down(Tiles<T> tiles, TypedEdges<T> down, Range level, const uint8_t* are_needed) {
  await_earlier_kernels();
  const int64_t place = place_in(level);
  if (place < level.end && (are_needed == nullptr || are_needed[place] != 0))
    tiles.own().come_down(down, place);
}

template <class T>
__global__ void add_totals(Tiles<T> tiles, Span<const int32_t> targets, Span<RowTotals> totals,
                           int64_t cutoff) {
  await_earlier_kernels();
  const WarpTile<T> tile = tiles.own();
  const Range all{0, targets.size() > 0 ? targets.size() : tiles.vertices};
  const Range own = Range{0, totalled_vertices}.shifted(place_in({}) * totalled_vertices).within(all);
  PackTotals<T, pack_bytes> found;
#pragma unroll 4
  for (int64_t column = own.begin; column < own.end; ++column)
    found.add(Pack<T, pack_bytes>(tile.at(targets.size() > 0 ? targets[column] : column)), cutoff);
#pragma unroll
  for (int lane = 0; lane < found.size; ++lane) {
    const int64_t row = int64_t{blockIdx.y} * Tiles<T>::sources + threadIdx.x * found.size + lane;
    const RowTotals part = found.of(lane);
    if (row >= totals.size() || part.reached == 0) continue;
    atomic_add(totals[row].low_sum, part.low_sum);
    if (part.high_sum != 0) atomic_add(totals[row].high_sum, part.high_sum);
    atomic_add(totals[row].reached, part.reached);
    atomic_max(totals[row].farthest, part.farthest);
  }
}

template <class T>
__global__ void write_rows(Tiles<T> tiles, Span<const int32_t> places, Matrix<T> rows) {
  await_earlier_kernels();
  __shared__ T cells[transposed_vertices][Tiles<T>::sources + 1];
  const WarpTile<T> tile = tiles.own();
  const int64_t first = int64_t{blockIdx.x} * transposed_vertices;
#pragma unroll
  for (int turn = 0; turn < transposed_vertices / warps; ++turn) {
    const int index = turn * warps + threadIdx.y;
    const auto pack = tile.at(places[first + index < places.size() ? first + index : first]);
    for (int lane = 0; lane < pack.size; ++lane)
      cells[index][threadIdx.x * pack.size + lane] = pack.lanes[lane];
  }
  __syncthreads();
  for (int source = threadIdx.y; source < Tiles<T>::sources; source += warps) {
    const int64_t row = int64_t{blockIdx.y} * Tiles<T>::sources + source;
    for (int index = threadIdx.x; index < transposed_vertices; index += warp_lanes) {
      if (row < rows.rows() && first + index < places.size()) rows(row, first + index) = cells[index][source];
    }
  }
}

template <class T>
bool sweep_as(Stream& stream, const ContractionHierarchy& hierarchy, Span<const int32_t> sources,
              const SweepResults& results, Bytes scratch, Span<int32_t> last_change) {
  const int64_t vertices = hierarchy.core.end;
  const Tiles<T> tiles{scratch.address(), sweep_scratch_bytes(true, vertices), vertices};
  const auto run = [&](auto kernel, int64_t warp_count, auto... arguments) {
    const dim3 grid(ceil_div(warp_count, warps), ceil_div(sources.size(), Tiles<T>::sources));
    launch(stream, kernel, {grid, dim3(warp_lanes, std::min<int64_t>(warp_count, warps))}, tiles,
           arguments...);
  };
  const TypedEdges<T> down(hierarchy.down);

  run(clear<T>, ceil_div(vertices, warp_lanes));
  run(place_sources<T>, 1, sources, hierarchy.places);
  for (const Range level : hierarchy.levels) run(climb<T>, level.size(), TypedEdges<T>(hierarchy.up), level);
  stream.zero(last_change.as<std::byte>());
  for (int32_t round = 1; !hierarchy.core.empty(); ++round) {
    if (round > hierarchy.most_rounds) return false;
    run(cross_core<T>, hierarchy.core.size(), down, hierarchy.core, round, last_change.address());
    if (stream.download(last_change).front() != round) break;
  }
  for (auto level = hierarchy.levels.rbegin(); level != hierarchy.levels.rend(); ++level)
    run(come_down<T>, level->size(), down, *level, hierarchy.are_needed);
  const Span<const int32_t> places = hierarchy.targets.size() > 0 ? hierarchy.targets : hierarchy.places;
  if (results.totals.size() > 0) {
    run(add_totals<T>, ceil_div(places.size(), totalled_vertices), hierarchy.targets, results.totals,
        results.cutoff);
  } else {
    run(write_rows<T>, ceil_div(places.size(), transposed_vertices) * warps, places, results.rows.as<T>());
  }
  return true;
}

}  // namespace

bool sweep_rows(Stream& stream, const ContractionHierarchy& hierarchy, Span<const int32_t> sources,
                const SweepResults& results, Bytes scratch, Span<int32_t> flag) {
  if (hierarchy.down.weights.type() == type_of<uint32_t>)
    return sweep_as<uint32_t>(stream, hierarchy, sources, results, scratch, flag);
  return sweep_as<uint64_t>(stream, hierarchy, sources, results, scratch, flag);
}

}  // namespace rankwise::apsp::gpu
