// Scores products with Hopper's warpgroup instructions. One thread copies panels into a ring of stages, and
// two warpgroups each multiply a tile of queries by them; one sifts its scores while the other multiplies.

#include "kernels/knn/score.cuh"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/shared_memory.cuh"

namespace rankwise::knn::gpu {
namespace {

constexpr int group_threads = 128;
constexpr int multiplying_groups = query_granule / tile_points;
constexpr int hopper_threads = (multiplying_groups + 1) * group_threads;
constexpr int most_stages = 4;
constexpr int swizzle_bytes = 1024;
// One instruction takes half a tile of queries, a tile of rows, and two chunks.
constexpr int half_tile = tile_points / 2;
constexpr int sums_per_half = half_tile * tile_points / group_threads;

struct Ring {
  struct Stage {
    std::byte queries[multiplying_groups][panel_bytes];
    std::byte rows[panel_bytes];
  } stages[most_stages];
  uint64_t filled[most_stages];
  uint64_t emptied[most_stages];
};

/// If the stages are a multiple of the panels, each stage always has the same panel of the queries.
struct Cursor {
  int stages;
  int stage = 0;
  uint32_t lap = 0;

  __device__ explicit Cursor(int panels) : stages(panels == 3 ? 3 : most_stages) {}
  __device__ void advance() {
    if (++stage < stages) return;
    stage = 0;
    ++lap;
  }
};

// These are in assembly, since <cuda/ptx> has bulk copies only from CUDA 12.5.
__device__ uint32_t in_shared(const void* address) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(address));
}

__device__ void init(uint64_t& barrier, uint32_t arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(in_shared(&barrier)), "r"(arrivals)
               : "memory");
}

__device__ void arrive(uint64_t& barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(in_shared(&barrier)) : "memory");
}

__device__ void arrive_expecting(uint64_t& barrier, uint32_t bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(in_shared(&barrier)), "r"(bytes)
               : "memory");
}

__device__ void start_panel_copy(std::byte* to, const std::byte* from, uint64_t& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          in_shared(to)),
      "l"(__cvta_generic_to_global(from)), "r"(uint32_t{panel_bytes}), "r"(in_shared(&barrier))
      : "memory");
}

__device__ void await(uint64_t& barrier, uint32_t lap) {
  for (uint32_t is_done = 0; is_done == 0;) {
    asm volatile(
        "{ .reg .pred done; mbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2; selp.b32 %0, 1, 0, "
        "done; }"
        : "=r"(is_done)
        : "r"(in_shared(&barrier)), "r"(lap % 2)
        : "memory");
  }
}

/// Rows of 128 bytes with their chunks swizzled, in groups of eight.
__device__ uint64_t describe(const std::byte* panel) {
  return __cvta_generic_to_shared(panel) >> 4 | uint64_t{1} << 16 | uint64_t{swizzle_bytes >> 4} << 32 |
         uint64_t{1} << 62;
}

#define RANKWISE_EIGHT(first)                                                             \
  "+f"(sums[first]), "+f"(sums[first + 1]), "+f"(sums[first + 2]), "+f"(sums[first + 3]), \
      "+f"(sums[first + 4]), "+f"(sums[first + 5]), "+f"(sums[first + 6]), "+f"(sums[first + 7])

__device__ void start_product(float (&sums)[sums_per_half], uint64_t queries, uint64_t rows, int adds) {
  asm volatile(
      "{ .reg .pred adds; setp.ne.b32 adds, %66, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
      "}, %64, %65, adds, 1, 1, 0, 0; }"
      : RANKWISE_EIGHT(0), RANKWISE_EIGHT(8), RANKWISE_EIGHT(16), RANKWISE_EIGHT(24), RANKWISE_EIGHT(32),
        RANKWISE_EIGHT(40), RANKWISE_EIGHT(48), RANKWISE_EIGHT(56)
      : "l"(queries), "l"(rows), "r"(adds));
}

#undef RANKWISE_EIGHT

template <int Pending>
__device__ void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

__device__ void copy_panels(Ring& ring, const CodedQueries& queries, const CodedRows& rows, Strips strips) {
  const int panels = rows.panels();
  Cursor at(panels);
  for (int tile = strips.begin(); tile < strips.end(); ++tile) {
    for (int panel = 0; panel < panels; ++panel, at.advance()) {
      if (at.lap > 0) await(ring.emptied[at.stage], at.lap - 1);
      Ring::Stage& stage = ring.stages[at.stage];
      uint64_t& filled = ring.filled[at.stage];
      const int of_queries = at.lap == 0 || panels > at.stages ? multiplying_groups : 0;
      arrive_expecting(filled, (1 + of_queries) * panel_bytes);
      start_panel_copy(stage.rows, rows.panel(tile, panel), filled);
      for (int group = 0; group < of_queries; ++group)
        start_panel_copy(stage.queries[group], queries.panel(blockIdx.x * multiplying_groups + group, panel),
                         filled);
    }
  }
}

__device__ void multiply_and_sift(Ring& ring, const CodedQueries& queries, const CodedRows& rows,
                                  Strips strips, int group) {
  constexpr int own_rows = sums_per_half / 2;
  const int first_query =
      blockIdx.x * query_granule + group * tile_points + warp_id() % 4 * 16 + lane_id() / 4;
  const auto query_of = [&](int index) { return first_query + index / 2 * half_tile + index % 2 * 8; };
  float limits[4];
  for (int index = 0; index < 4; ++index) limits[index] = queries.limits[query_of(index)];
  const auto release = [&](int stage) {
    if (lane_id() == 0) arrive(ring.emptied[stage]);
  };

  const int panels = rows.panels();
  const int last_tile = strips.end();
  Cursor at(panels);
  float sums[2][sums_per_half] = {};
  for (int tile = strips.begin(); tile < last_tile; ++tile) {
    float2 lows[own_rows / 2];
    for (int pair = 0; pair < own_rows / 2; ++pair)
      lows[pair] =
          __ldg(reinterpret_cast<const float2*>(rows.lows + tile * tile_points + product_column(2 * pair)));
    int in_use = 0;
    for (int panel = 0; panel < panels; ++panel, at.advance()) {
      await(ring.filled[at.stage], at.lap);
      const uint64_t of_queries = describe(ring.stages[at.stage].queries[group]);
      const uint64_t of_rows = describe(ring.stages[at.stage].rows);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int chunk = 0; chunk < panel_chunks; chunk += 2) {
        start_product(sums[0], of_queries + chunk, of_rows + chunk, panel + chunk);
        start_product(sums[1], of_queries + half_tile * panel_chunks + chunk, of_rows + chunk, panel + chunk);
      }
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      await_products<1>();
      if (panel > 0) release(in_use);
      in_use = at.stage;
    }
    await_products<0>();
    release(in_use);
#pragma unroll
    for (int index = 0; index < 2 * sums_per_half; ++index)  // No sum may be read before the wait.
      asm volatile("" : "+f"(sums[index / sums_per_half][index % sums_per_half])::"memory");

#pragma unroll
    for (int index = 0; index < 4; ++index) {
      float scores[own_rows];
#pragma unroll
      for (int j = 0; j < own_rows; ++j) {
        scores[j] = fmaf(sums[index / 2][j / 2 * 4 + index % 2 * 2 + j % 2], -2,
                         j % 2 == 0 ? lows[j / 2].x : lows[j / 2].y);
      }
      pool_passing(queries, query_of(index), limits[index], scores,
                   [&](int j) { return tile * tile_points + product_column(j); });
      __syncwarp();
    }
  }
}

__global__ void __launch_bounds__(hopper_threads, 1)
    score_strip_on_hopper(CodedQueries queries, CodedRows rows, Strips strips) {
  await_earlier_kernels();
  extern __shared__ std::byte memory[];
  Ring& ring = *reinterpret_cast<Ring*>(memory + -__cvta_generic_to_shared(memory) % swizzle_bytes);
  if (threadIdx.x < most_stages) {
    init(ring.filled[threadIdx.x], 1);
    init(ring.emptied[threadIdx.x], multiplying_groups * group_threads / warp_size);
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __syncthreads();
  const int group = __shfl_sync(all_lanes, threadIdx.x / group_threads, 0);
  if (group == multiplying_groups) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x % group_threads == 0) copy_panels(ring, queries, rows, strips);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    multiply_and_sift(ring, queries, rows, strips, group);
  }
}

}  // namespace

void score_tiles_on_hopper(Stream& stream, const Frame& /*frame*/, const CodedQueries& queries,
                           const CodedRows& rows, Range tiles) {
  constexpr int shared_bytes = sizeof(Ring) + swizzle_bytes;
  static_assert(shared_bytes <= rankwise::gpu::architecture(90).shared_bytes_per_block);
  reserve_shared_memory(score_strip_on_hopper, shared_bytes);
  const int64_t query_blocks = ceil_div(queries.count, query_granule);
  const Strips strips(tiles, query_blocks, gpu_attribute(cudaDevAttrMultiProcessorCount));
  launch(stream, score_strip_on_hopper, {dim3(query_blocks, strips.count), hopper_threads, shared_bytes},
         queries, rows, strips);
}

}  // namespace rankwise::knn::gpu
