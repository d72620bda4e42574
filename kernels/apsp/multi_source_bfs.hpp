// Breadth-first search from many sources at once, with a bit for each, in a graph whose edges weigh the same.
#pragma once

#include <bit>

#include "kernels/apsp/adjacency.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::apsp {

/// Sources are taken in multiples of this.
constexpr int64_t bfs_granule(bool on_gpu) { return on_gpu ? 128 : 256; }

/// Two sets of the sources that have reached each vertex, and a plane for each bit of a distance.
constexpr int64_t bfs_scratch_bytes(bool on_gpu, int64_t vertices, int64_t sources) {
  const auto planes = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(vertices) + 4));
  return (2 + planes) * vertices * (round_up(sources, bfs_granule(on_gpu)) / 8);
}

/// Fills a row for each source, or returns false if the search takes over `most_levels` levels. `into` has
/// the edges into each vertex, and `flag` is one word of device memory.
bool multi_source_bfs(Stream& stream, const Adjacency& into, int64_t weight, int64_t most_levels,
                      Span<const int32_t> sources, const Block& rows, Bytes scratch, Span<int32_t> flag);

}  // namespace rankwise::apsp
