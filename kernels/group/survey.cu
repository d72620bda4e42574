#include "kernels/group/survey.hpp"
#include "kernels/runtime/architectures.hpp"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/loops.hpp"

namespace rankwise::group::gpu {
namespace {

using rankwise::gpu::warp_size;

constexpr int threads = 1024;
constexpr int loads_at_once = 8;
constexpr int64_t tile = threads * loads_at_once;
// So that a block's count of missing keys stays in 32 bits.
constexpr int64_t most_per_block = int64_t{1} << 31;

constexpr int64_t most_keys_to_mark = 1 << 24;

/// Many threads may mark one byte of shared memory at a time.
__device__ void mark(uint8_t& flag) {
  asm volatile(
      "st.relaxed.cta.shared.u8 [%0], 1;" ::"r"(static_cast<uint32_t>(__cvta_generic_to_shared(&flag)))
      : "memory");
}

/// Tiles start `spacing` apart.
template <class Storage, bool of_exponents, bool marks>
__global__ void __launch_bounds__(threads, (rankwise::gpu::resident_blocks<threads, 2>))
    survey_tiles(KeyColumn elements, int64_t spacing, Survey* survey) {
  await_earlier_kernels();
  using Part = Surveyor<Storage, of_exponents>;
  __shared__ uint64_t memory[warp_size * ceil_div(sizeof(Part), sizeof(uint64_t))];
  const auto* const all = reinterpret_cast<const Storage*>(elements.address);
  Part part;
  __shared__ alignas(16) uint8_t is_met[Survey::marked_residues];
  if (marks) {
    static_assert(sizeof is_met == threads * sizeof(uint4));
    reinterpret_cast<uint4*>(is_met)[threadIdx.x] = {};
    __syncthreads();
  }
  const auto take = [&](Storage bits) {
    part.take(bits, elements.format);
    const auto key = elements.format.key(bits);
    if (marks && !elements.format.is_missing(key)) mark(is_met[key % Survey::marked_residues]);
  };

  int64_t first = blockIdx.x * spacing;
  for (; first + tile <= elements.rows; first += gridDim.x * spacing) {
    Storage held[loads_at_once];
#pragma unroll
    for (int i = 0; i < loads_at_once; ++i) held[i] = all[first + i * threads + threadIdx.x];
#pragma unroll
    for (int i = 0; i < loads_at_once; ++i) take(held[i]);
  }
  for (int64_t index = first + threadIdx.x; index < elements.rows; index += threads) take(all[index]);

  auto* const of_warp = reinterpret_cast<Part*>(memory);
  rankwise::gpu::merge_across_warp(part);
  if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = part;
  __syncthreads();
  if (marks && threadIdx.x < Survey::marked_residues / 32) {
    uint32_t word = 0;
    for (int quad = 0; quad < 8; ++quad) {
      // The product gathers the lowest bits of four bytes in its top four.
      word |=
          reinterpret_cast<const uint32_t*>(is_met)[8 * threadIdx.x + quad] * 0x10204080 >> 28 << 4 * quad;
    }
    if (word != 0) atomicOr(&survey->residues[threadIdx.x], word);
  }
  if (threadIdx.x >= warp_size) return;
  part = of_warp[threadIdx.x];
  rankwise::gpu::merge_across_warp(part);
  if (threadIdx.x == 0) part.report(*survey);
}

}  // namespace

void survey(Stream& stream, const KeyColumn& elements, bool of_exponents, Extent extent, Survey* survey) {
  const int64_t resident = gpu_attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / threads *
                           gpu_attribute(cudaDevAttrMultiProcessorCount);
  const int64_t blocks =
      std::max(std::min(ceil_div(elements.rows, tile), resident), ceil_div(elements.rows, most_per_block));
  const int64_t spacing = extent == Extent::sample ? round_up(ceil_div(elements.rows, blocks), tile) : tile;
  StorageTypes::visit(elements.format.storage_type(), [&]<class Storage>(Storage) {
    const auto kernel = of_exponents                         ? survey_tiles<Storage, true, false>
                        : elements.rows <= most_keys_to_mark ? survey_tiles<Storage, false, true>
                                                             : survey_tiles<Storage, false, false>;
    launch(stream, kernel, {blocks, threads}, elements, spacing, survey);
  });
}

}  // namespace rankwise::group::gpu
