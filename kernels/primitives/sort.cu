#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/block/block_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>

#include "kernels/primitives/sort.hpp"
#include "kernels/runtime/indexing.hpp"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/shared_memory.cuh"

namespace rankwise::gpu {
namespace {

// A row is sorted by one block, unless there are too few rows to fill the GPU and each is long enough to.
constexpr int64_t length_per_row_for_whole_gpu = 8192;
constexpr int64_t longest_for_a_block = 1 << 22;
// The segmented sort counts in int.
constexpr int64_t most_keys_at_once = std::numeric_limits<int>::max();

struct RowStart {
  int length;
  __host__ __device__ int operator()(int row) const { return row * length; }
};

/// Returns which of the two blocks then holds those rows.
template <class Key, class Index>
int sort_some(Stream& stream, const BlockPair& key_blocks, const BlockPair& index_blocks, Range rows,
              bool whole_gpu, int bits, Bytes scratch) {
  constexpr bool has_indices = std::is_same_v<Index, int64_t>;
  const int64_t length = key_blocks[0].columns();
  const auto buffers = [&]<class T>(const BlockPair& blocks, T) {
    return cub::DoubleBuffer<T>(blocks[0].slice(rows).as<T>().address(),
                                blocks[1].slice(rows).as<T>().address());
  };
  cub::DoubleBuffer<Key> keys = buffers(key_blocks, Key{});
  cub::DoubleBuffer<int64_t> indices =
      has_indices ? buffers(index_blocks, int64_t{}) : cub::DoubleBuffer<int64_t>();
  const auto starts =
      thrust::make_transform_iterator(thrust::counting_iterator<int>(0), RowStart{static_cast<int>(length)});
  const auto count = static_cast<int>(rows.size());
  const auto total = static_cast<int>(rows.size() * length);
  size_t room = scratch.size();
  void* const memory = scratch.address();
  const cudaStream_t queue = cuda_stream(stream);

  cudaError_t status = cudaSuccess;
  if constexpr (has_indices) {
    status = whole_gpu ? cub::DeviceRadixSort::SortPairs(memory, room, keys, indices, length, 0, bits, queue)
                       : cub::DeviceSegmentedRadixSort::SortPairs(memory, room, keys, indices, total, count,
                                                                  starts, starts + 1, 0, bits, queue);
  } else {
    status = whole_gpu ? cub::DeviceRadixSort::SortKeys(memory, room, keys, length, 0, bits, queue)
                       : cub::DeviceSegmentedRadixSort::SortKeys(memory, room, keys, total, count, starts,
                                                                 starts + 1, 0, bits, queue);
  }
  check_cuda(status, "sorting");
  return keys.selector;
}

struct IsLower {
  template <class Key>
  __device__ bool operator()(Key a, Key b) const {
    return a < b;
  }
};

/// An odd number of `items` keeps the threads' runs in different banks.
template <class Key, int threads, int items>
__global__ void __launch_bounds__(threads) sort_in_block(Matrix<Key> rows) {
  await_earlier_kernels();
  using Sorter = cub::BlockMergeSort<Key, threads, items>;
  extern __shared__ uint4 memory[];
  Key* const row = &rows(blockIdx.x, 0);
  const auto length = static_cast<int>(rows.columns());
  Key keys[items];
#pragma unroll
  for (int i = 0; i < items; ++i)
    keys[i] = i * threads + threadIdx.x < length ? row[i * threads + threadIdx.x] : last_key<Key>;
  Sorter(*reinterpret_cast<typename Sorter::TempStorage*>(memory)).Sort(keys, IsLower());
  __syncthreads();
  auto* const sorted = reinterpret_cast<Key*>(memory);
#pragma unroll
  for (int i = 0; i < items; ++i) sorted[threadIdx.x * items + i] = keys[i];
  __syncthreads();
  for (int place = threadIdx.x; place < length; place += threads) row[place] = sorted[place];
}

/// Returns false if a row does not fit a block of this size.
template <class Key, int threads, int items>
bool sort_in_blocks(Stream& stream, Matrix<Key> rows) {
  constexpr int bytes = sizeof(typename cub::BlockMergeSort<Key, threads, items>::TempStorage);
  if (rows.columns() > threads * items || bytes > gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))
    return false;
  reserve_shared_memory(sort_in_block<Key, threads, items>, bytes);
  for (const Range some : Range{0, rows.rows()}.pieces(most_keys_at_once)) {
    launch(stream, sort_in_block<Key, threads, items>, {some.size(), threads, bytes}, rows.slice(some));
  }
  return true;
}

template <class Key>
bool sort_short_rows(Stream& stream, Matrix<Key> rows) {
  constexpr int most_items = sizeof(Key) == 8 ? 15 : 27;
  return sort_in_blocks<Key, 64, 7>(stream, rows) || sort_in_blocks<Key, 256, 9>(stream, rows) ||
         sort_in_blocks<Key, 512, 15>(stream, rows) || sort_in_blocks<Key, 1024, most_items>(stream, rows);
}

}  // namespace

void sort_rows(Stream& stream, BlockPair& keys, BlockPair& indices, int bits, Bytes scratch) {
  const int64_t rows = keys[0].rows();
  const int64_t length = keys[0].columns();
  const bool whole_gpu = length > std::min(rows * length_per_row_for_whole_gpu, longest_for_a_block);
  int side = 0;  // It depends only on the shape, and so is the same for every call.
  KeyTypes::visit(keys[0].type(), [&]<class Key>(Key) {
    if (!whole_gpu && indices[0].rows() == 0 && bits == 8 * sizeof(Key) &&
        sort_short_rows(stream, keys[0].as<Key>()))
      return;
    const auto sort = indices[0].rows() > 0 ? sort_some<Key, int64_t> : sort_some<Key, void>;
    for (const Range some : Range{0, rows}.pieces(whole_gpu ? 1 : most_keys_at_once / length)) {
      side = sort(stream, keys, indices, some, whole_gpu, bits, scratch);
    }
  });
  if (side == 0) return;
  std::swap(keys[0], keys[1]);
  std::swap(indices[0], indices[1]);
}

}  // namespace rankwise::gpu
