// CUB's ways to sort columns and to find the extremes of groups, for peers_on_gpu.py. Both return CUDA's
// status.
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>

namespace {

struct Twice {
  __host__ __device__ float2 operator()(float value) const { return {value, value}; }
};

struct Widen {
  __host__ __device__ float2 operator()(float2 a, float2 b) const {
    return {fminf(a.x, b.x), fmaxf(a.y, b.y)};
  }
};

}  // namespace

extern "C" int sort_columns(const float* values, float* sorted, const int* starts, int64_t columns,
                            int64_t rows, void* scratch, size_t scratch_bytes) {
  return cub::DeviceSegmentedRadixSort::SortKeys(scratch, scratch_bytes, values, sorted, columns * rows,
                                                 columns, starts, starts + 1);
}

/// `found` gets the keys, and then their number.
extern "C" int find_extremes(const uint32_t* keys, const float* values, uint32_t* moved_keys,
                             float* moved_values, int64_t rows, int64_t groups, uint32_t* found,
                             float2* extremes, void* scratch, size_t scratch_bytes) {
  int bits = 0;
  while (groups > int64_t{1} << bits) ++bits;
  size_t room = scratch_bytes;
  const auto count = static_cast<int>(rows);
  if (const cudaError_t status = cub::DeviceRadixSort::SortPairs(scratch, room, keys, moved_keys, values,
                                                                 moved_values, count, 0, bits))
    return status;
  return cub::DeviceReduce::ReduceByKey(scratch, scratch_bytes, moved_keys, found,
                                        thrust::make_transform_iterator(moved_values, Twice{}), extremes,
                                        found + groups, Widen{}, count);
}
