// Scores a tile of queries against tiles of rows, on any GPU. A thread has 64 pairs.
#include <cuda_pipeline.h>

#include "kernels/knn/score.cuh"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/shared_memory.cuh"

namespace rankwise::knn::gpu {
namespace {

constexpr int score_threads = 256;
constexpr int score_blocks_per_processor = 2;
constexpr int chunks_per_panel = panel_bytes / chunk_bytes;

/// Eight queries by eight rows. A word of codes is four bytes, which take one instruction, or a float.
template <Metric M, class Sum>
struct Gaps {
  static constexpr int own_queries = 8;
  static constexpr int own_rows = 8;
  Sum sums[own_queries][own_rows] = {};

  __device__ static int query(int index) { return index * 16 + threadIdx.x / 16; }
  __device__ static int row(int index) { return index * 16 + threadIdx.x % 16; }

  __device__ static float with_gaps(float sum, uint32_t a, uint32_t b) {
    const float gap = fabsf(__uint_as_float(a) - __uint_as_float(b));
    return M == Metric::manhattan ? sum + gap : fmaxf(sum, gap);
  }

  __device__ static uint32_t with_gaps(uint32_t sum, uint32_t a, uint32_t b) {
    if constexpr (M == Metric::manhattan) {
      asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
      return sum;
    } else {
      // The high bytes of both halves keep the maximum.
      const uint32_t gaps = __vabsdiffu4(a, b);
      return __vimax3_u16x2(sum, gaps, gaps << 8);
    }
  }

  __device__ void add_chunk(const uint4* queries, const uint4* rows, int chunk) {
    uint4 of_rows[own_rows];
    for (int j = 0; j < own_rows; ++j)
      of_rows[j] = rows[chunk_in_panel(row(0), chunk) + j * 16 * panel_chunks];
#pragma unroll
    for (int i = 0; i < own_queries; ++i) {
      const uint4 a = queries[chunk_in_panel(query(0), chunk) + i * 16 * panel_chunks];
#pragma unroll
      for (int j = 0; j < own_rows; ++j) {
        const uint4 b = of_rows[j];
        sums[i][j] =
            with_gaps(with_gaps(with_gaps(with_gaps(sums[i][j], a.x, b.x), a.y, b.y), a.z, b.z), a.w, b.w);
      }
    }
  }

  __device__ float score(int i, int j, float low) const {
    const Sum sum = sums[i][j];
    if constexpr (M == Metric::manhattan || std::is_same_v<Sum, float>) {
      return static_cast<float>(sum) + low;
    } else {
      return static_cast<float>(max(sum >> 24, sum >> 8 & 255)) + low;
    }
  }
};

/// A warp has 32 queries by 64 rows, on the tensor cores that every GPU from sm_75 has.
struct HalfProducts {
  static constexpr int own_queries = 4;
  static constexpr int own_rows = 16;
  float sums[own_queries][own_rows] = {};

  __device__ static int query(int index) { return warp_id() / 2 * 32 + index * 8 + lane_id() / 4; }
  __device__ static int row(int index) { return warp_id() % 2 * 64 + product_column(index); }

  __device__ void add_chunk(const uint4* queries, const uint4* rows, int chunk) {
    const auto word = [&](const uint4* panel, int point) {
      return reinterpret_cast<const uint32_t*>(panel + chunk_in_panel(point, chunk))[lane_id() % 4];
    };
#pragma unroll
    for (int j = 0; j < own_rows; j += 2) {
      const uint32_t of_row = word(rows, warp_id() % 2 * 64 + j * 4 + lane_id() / 4);
#pragma unroll
      for (int i = 0; i < own_queries; i += 2) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, "
            "%3};"
            : "+f"(sums[i][j]), "+f"(sums[i][j + 1]), "+f"(sums[i + 1][j]), "+f"(sums[i + 1][j + 1])
            : "r"(word(queries, query(i))), "r"(word(queries, query(i + 1))), "r"(of_row));
      }
    }
  }

  __device__ float score(int i, int j, float low) const { return fmaf(sums[i][j], -2, low); }
};

/// With two stages, the next panels arrive while these are scored.
template <class Pairs, int stage_count>
__global__ void __launch_bounds__(score_threads, score_blocks_per_processor)
    score_strip(CodedQueries queries, CodedRows rows, Strips strips) {
  await_earlier_kernels();
  extern __shared__ uint4 stages[][2][chunks_per_panel];  // [stage][queries, rows]
  __shared__ float limits[tile_points];
  const int panels = rows.panels();
  const int steps = (strips.end() - strips.begin()) * panels;
  const auto fetch = [&](int step) {
    const auto* const of_queries = reinterpret_cast<const uint4*>(queries.panel(blockIdx.x, step % panels));
    const auto* const of_rows = reinterpret_cast<const uint4*>(rows.panel(strips.begin(), step));
    for (int chunk = threadIdx.x; chunk < chunks_per_panel; chunk += score_threads) {
      if (step < stage_count || panels > stage_count)
        __pipeline_memcpy_async(&stages[step % stage_count][0][chunk], of_queries + chunk, chunk_bytes);
      __pipeline_memcpy_async(&stages[step % stage_count][1][chunk], of_rows + chunk, chunk_bytes);
    }
    __pipeline_commit();
  };
  const int first_query = blockIdx.x * tile_points;
  if (threadIdx.x < tile_points) limits[threadIdx.x] = queries.limits[first_query + threadIdx.x];
  fetch(0);
  for (int tile = strips.begin(), step = 0; tile < strips.end(); ++tile) {
    Pairs pairs;
    for (int panel = 0; panel < panels; ++panel, ++step) {
      if (stage_count == 1 && step > 0) {
        __syncthreads();
        fetch(step);
      }
      __pipeline_wait_prior(0);
      __syncthreads();
      if (stage_count == 2 && step + 1 < steps) fetch(step + 1);
      const int chunks = min(panel_chunks, rows.chunks - panel * panel_chunks);
#pragma unroll 1
      for (int chunk = 0; chunk < chunks; ++chunk)
        pairs.add_chunk(stages[step % stage_count][0], stages[step % stage_count][1], chunk);
    }
    const auto position_of = [&](int index) { return tile * tile_points + Pairs::row(index); };
    float lows[Pairs::own_rows];
    for (int j = 0; j < Pairs::own_rows; ++j) lows[j] = __ldg(rows.lows + position_of(j));
#pragma unroll
    for (int i = 0; i < Pairs::own_queries; ++i) {
      float scores[Pairs::own_rows];
      for (int j = 0; j < Pairs::own_rows; ++j) scores[j] = pairs.score(i, j, lows[j]);
      pool_passing(queries, first_query + Pairs::query(i), limits[Pairs::query(i)], scores, position_of);
      __syncwarp();
    }
  }
}

template <int stage_count, class Sum>
auto kernel_for_gaps(Metric metric) {
  return metric == Metric::manhattan ? score_strip<Gaps<Metric::manhattan, Sum>, stage_count>
                                     : score_strip<Gaps<Metric::chebyshev, Sum>, stage_count>;
}

template <int stage_count>
auto scoring_kernel(const Frame& frame) {
  return uses_products(frame.metric) ? score_strip<HalfProducts, stage_count>
         : frame.is_coarse           ? kernel_for_gaps<stage_count, uint32_t>(frame.metric)
                                     : kernel_for_gaps<stage_count, float>(frame.metric);
}

}  // namespace

void score_tiles(Stream& stream, const Frame& frame, const CodedQueries& queries, const CodedRows& rows,
                 Range tiles) {
  constexpr int stage_bytes = 2 * panel_bytes;
  constexpr int other_bytes = 2048;  // The limits, and what the driver keeps of each block.
  static_assert(rankwise::gpu::fits_every_gpu(stage_bytes + other_bytes));
  // Where two stages would crowd out the second block, each block hides the other's copies.
  const bool has_two_stages = score_blocks_per_processor * (2 * stage_bytes + other_bytes) <=
                              gpu_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  const int shared_bytes = (has_two_stages ? 2 : 1) * stage_bytes;
  const auto kernel = has_two_stages ? scoring_kernel<2>(frame) : scoring_kernel<1>(frame);
  reserve_shared_memory(kernel, shared_bytes);
  const int64_t query_tiles = ceil_div(queries.count, tile_points);
  const Strips strips(tiles, query_tiles,
                      gpu_attribute(cudaDevAttrMultiProcessorCount) * score_blocks_per_processor);
  launch(stream, kernel, {dim3(query_tiles, strips.count), score_threads, shared_bytes}, queries, rows,
         strips);
}

}  // namespace rankwise::knn::gpu
