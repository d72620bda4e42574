// Each block has a copy of the table, or one for each of several lanes if those would meet in the atomics.
#include <bit>

#include "kernels/group/small_table.hpp"
#include "kernels/group/window.cuh"
#include "kernels/runtime/launch.cuh"

namespace rankwise::group::gpu {
namespace {

constexpr int threads = 1024;
template <class Storage>
constexpr int loads_at_once = sizeof(Storage) == 8 ? 4 : 8;

template <class Storage, bool counts, bool sums>
__global__ void __launch_bounds__(threads)
    take_tiles(const __grid_constant__ Rows rows, const __grid_constant__ States table, int copy_bits) {
  await_earlier_kernels();
  using Key = KeyOf<Storage>;
  constexpr int at_once = loads_at_once<Storage>;
  constexpr int tile = threads * at_once;
  extern __shared__ uint4 memory[];
  const auto slots = static_cast<uint32_t>(table.slots);
  const int copy = threadIdx.x & ((1 << copy_bits) - 1);
  const Window<Key> window(memory, static_cast<int>(slots) << copy_bits, table);
  __syncthreads();

  bool has_strays = false;
  const auto take = [&](Storage bits, uint32_t id) {
    const uint32_t slot = id - rows.slots.offset;
    if (slot >= slots) return void(has_strays = true);
    const int index = static_cast<int>(slot) << copy_bits | copy;
    const Ends<Key> held = window.ends(index);
    const Key key = table.format.key(bits);
    if (~key > held.low || key > held.high) [[unlikely]] {
      if (!table.format.is_missing(key))
        window.raise(index, held, key);
      else if (held.is_empty())
        table.note_missing(slot);
    }
    if ((!counts && !sums) || table.format.is_missing(key)) return;
    if (counts) window.count(index);
    if (sums && !window.add(index, bits)) has_strays = true;
  };

  // The next tile is on its way while one is taken.
  const Storage* values = rows.layer<Storage>(0) + int64_t{blockIdx.x} * tile + threadIdx.x;
  const uint32_t* ids = rows.slots.ids + int64_t{blockIdx.x} * tile + threadIdx.x;
  Storage next_bits[at_once];
  uint32_t next_ids[at_once];
  const auto load = [&] {
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      next_bits[i] = values[i * threads];
      next_ids[i] = ids[i * threads];
    }
    values += gridDim.x * tile;
    ids += gridDim.x * tile;
  };
  const auto tiles = static_cast<uint32_t>(rows.values.rows / tile);
  if (blockIdx.x < tiles) load();
  for (uint32_t turn = blockIdx.x; turn < tiles; turn += gridDim.x) {
    Storage bits[at_once];
    uint32_t own_ids[at_once];
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      bits[i] = next_bits[i];
      own_ids[i] = next_ids[i];
    }
    if (turn + gridDim.x < tiles) load();
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      take(bits[i], own_ids[i]);
      __syncwarp();  // Lanes that have parted over an extreme or a carry would otherwise stay apart.
    }
  }
  for (int64_t row = int64_t{tiles} * tile + blockIdx.x * threads + threadIdx.x; row < rows.values.rows;
       row += gridDim.x * threads)
    take(rows.layer<Storage>(0)[row], rows.slots.ids[row]);

  if (has_strays && rows.strays != nullptr) atomic_max(*rows.strays, 1);
  __syncthreads();
  window.flush([&](int index) { return index >> copy_bits; });
}

}  // namespace

void take_into_small_table(Stream& stream, const Rows& rows, const States& table) {
  const int copy_bits = window_copy_bits(table, table.slots);
  const auto bytes = static_cast<int>((table.slots << copy_bits) * window_cell_bytes(table.shape()));
  StorageTypes::visit(table.format.storage_type(), [&]<class Storage>(Storage) {
    const auto kernel =
        table.limbs == nullptr
            ? (table.counts == nullptr ? take_tiles<Storage, false, false> : take_tiles<Storage, true, false>)
            : (table.counts == nullptr ? take_tiles<Storage, false, true> : take_tiles<Storage, true, true>);
    const int64_t blocks = std::min<int64_t>(ceil_div(rows.values.rows, threads * loads_at_once<Storage>),
                                             gpu_attribute(cudaDevAttrMultiProcessorCount));
    reserve_shared_memory(kernel, bytes);
    launch(stream, kernel, {blocks, threads, bytes}, rows, table, copy_bits);
  });
}

}  // namespace rankwise::group::gpu
