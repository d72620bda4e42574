// Distances from many sources at once, in a graph whose vertices were eliminated level by level down to a
// core. Some shortest path between any two vertices climbs the levels, crosses the core and comes down. So
// one sweep up, Bellman-Ford in the core and one sweep down find them all, with a vector lane for each
// source.
#pragma once

#include <span>

#include "kernels/apsp/adjacency.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::apsp {

using SparseTypes = TypeSet<uint32_t, uint64_t>;

/// A vertex is known by its place: level by level, and the core last. No edge joins two of one level.
struct ContractionHierarchy {
  Span<const int32_t> places;
  std::span<const Range> levels;  ///< In host memory.
  Range core;
  Adjacency up;         ///< Out of each eliminated vertex, to later places.
  Adjacency down;       ///< Into each vertex, from later places or within the core.
  int32_t most_rounds;  ///< In the core.
};

/// A tile has this many bytes of distances for each vertex.
constexpr int64_t tile_bytes(bool on_gpu) { return on_gpu ? 512 : 128; }

/// For each tile that is under way. A GPU has all under way at once, and a CPU one for each thread.
constexpr int64_t sweep_scratch_bytes(bool on_gpu, int64_t vertices) {
  return round_up(vertices * (tile_bytes(on_gpu) + int64_t{sizeof(int32_t)}), tile_bytes(on_gpu));
}

/// Fills a row for each source, or gives up and returns false. `flag` is one word of device memory.
bool sweep_rows(Stream& stream, const ContractionHierarchy& hierarchy, Span<const int32_t> sources,
                const Block& rows, Bytes scratch, Span<int32_t> flag);

namespace gpu {
decltype(apsp::sweep_rows) sweep_rows;
}

}  // namespace rankwise::apsp
