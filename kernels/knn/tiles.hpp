// The memory of the filter on the GPU: codes in tiles, and for each query a pool of rows that passed.
#pragma once

#include "kernels/knn/bounds.hpp"

namespace rankwise::knn {

/// Codes are float16 for products, and else bytes or float32. They lie as [tile][panel][point][chunk], and a
/// point's chunks are permuted so that shared memory and tensor cores can take a panel just as it is.
inline constexpr int tile_points = 128;
inline constexpr int chunk_bytes = 16;
inline constexpr int panel_chunks = 8;
inline constexpr int panel_bytes = tile_points * panel_chunks * chunk_bytes;
/// Queries are filled up to a multiple of this.
inline constexpr int query_granule = 2 * tile_points;
/// The most rows that are coded at once.
inline constexpr int64_t longest_segment = 1 << 20;

constexpr int chunk_in_panel(int point, int chunk) {
  return point * panel_chunks + (chunk ^ point % panel_chunks);
}

struct CodeShape : SearchShape {
  bool is_coarse = false;
};

constexpr int64_t chunks_of_point(CodeShape shape) {
  return ceil_div(shape.width * (uses_products(shape.metric) ? 2 : shape.is_coarse ? 1 : 4), chunk_bytes);
}

/// A pool that is full marks the run of this many positions in its spill map, and all of them get measured.
inline constexpr int spill_run = 32;
constexpr int64_t spill_words(int64_t rows) { return ceil_div(rows, int64_t{spill_run} * 32); }

/// Where the bound is tight, a pool holds k rows before a round and up to four times as many after it.
constexpr int64_t pool_capacity(int64_t k) { return std::max<int64_t>(1024, std::min(16 * k, 4 * k + 4096)); }

struct alignas(8) Candidate {
  float score;
  int32_t position;
};

struct Codes {
  std::byte* panels_of_tiles;
  int chunks;
  int count;

  constexpr int panels() const { return static_cast<int>(ceil_div(chunks, panel_chunks)); }
  constexpr std::byte* panel(int64_t tile, int index) const {
    return panels_of_tiles + (tile * panels() + index) * panel_bytes;
  }
};

/// Rows in shuffled order. Surplus ones, and those that fill up the last tile, have a low of NaN.
struct CodedRows : Codes {
  Shuffle shuffle;
  float* lows;
  float* spans;
};

/// Those that fill up the last granule have a limit of NaN.
struct CodedQueries : Codes {
  QueryMargins* margins;
  float* limits;    ///< Rows with a higher score are too far.
  int32_t* counts;  ///< Of the rows that passed, which may be more than `capacity`.
  int capacity;
  Candidate* pools;  ///< [query][capacity]
  uint32_t* uppers;  ///< [query][capacity], for choosing among a pool.
  int spill_pitch;
  uint32_t* spills;         ///< [query][spill_pitch]
  uint32_t* highest_count;  ///< Raised by `settle_pools`.
};

constexpr int64_t bytes_of_codes(CodeShape shape) {
  return round_up(chunks_of_point(shape), panel_chunks) * chunk_bytes;
}
constexpr int64_t bytes_per_coded_row(CodeShape shape) { return bytes_of_codes(shape) + 8; }
constexpr int64_t bytes_per_coded_query(CodeShape shape, int64_t rows) {
  return bytes_of_codes(shape) + 28 + 12 * pool_capacity(shape.k) + 4 * spill_words(rows);
}

/// Half is for queries. It is also ample for the CPU's codes.
constexpr int64_t least_for_filter(SearchShape shape) {
  return FittedFrame::bytes(shape.width) +
         bytes_per_coded_query({shape}, longest_segment) * 2 * query_granule;
}

namespace gpu {

/// Flawed rows are noted.
void encode_rows(Stream& stream, const Search& search, const Frame& frame, const CodedRows& rows);

/// Also empties the pools, and sets the limits from the lists.
void encode_queries(Stream& stream, const Search& search, const Frame& frame, const CodedQueries& queries);

/// Scores all queries against some tiles of rows, and puts the rows that pass into the pools.
using ScoreTiles = void(Stream& stream, const Frame& frame, const CodedQueries& queries,
                        const CodedRows& rows, Range tiles);
ScoreTiles score_tiles;
/// Only for products, and compute capability 9.0.
ScoreTiles score_tiles_on_hopper;

/// After a round over `tiles`: lowers the limits, and thins the pools. Pools that are crowded, and all after
/// the last round, are measured into the lists. A gathering empties all after every round.
void settle_pools(Stream& stream, const Search& search, const CodedQueries& queries, const CodedRows& rows,
                  Range tiles);

}  // namespace gpu
}  // namespace rankwise::knn
