// Radix selection of many places at once, by one block for each column.
//
// Every place that is wanted lies among the keys with some prefix. A pass shares the bins out among the
// distinct prefixes and counts the next bits of the keys that have one. Once few keys do, they move to shared
// memory.
#include <cub/block/block_scan.cuh>

#include "kernels/percentile/select_short.cuh"

namespace rankwise::percentile::gpu {
namespace {

constexpr int threads = 512;  // and as many places at once
constexpr int bin_bits = 12;
constexpr int bins = 1 << bin_bits;
constexpr int kept_bytes = 20 << 10;
constexpr int loads_at_once = 8;

template <class Key>
struct Shared {
  using Scan = cub::BlockScan<uint32_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;

  alignas(16) uint32_t counts[bins];
  uint32_t chosen[bins / 32];  ///< A bit for each bin that holds a wanted place.
  Key prefixes[threads];       ///< Sorted, and padded to a power of two.
  Key kept[kept_bytes / sizeof(Key)];
  uint32_t kept_count;
  uint32_t chosen_keys;
  typename Scan::TempStorage scan;
};

/// Calls `visit(key)` for each key of a column that is not missing.
template <class Storage, class Visit>
__device__ void read_column(const Columns& columns, int64_t column, Visit visit) {
  const auto length = static_cast<int>(columns.length_of(column));
  const Storage* element = columns.top_of<Storage>(column) + threadIdx.x * columns.inner;
  for (int row = threadIdx.x; row < length; row += loads_at_once * threads) {
    Storage held[loads_at_once];
#pragma unroll
    for (int i = 0; i < loads_at_once; ++i, element += threads * columns.inner) {
      if (row + i * threads < length) held[i] = *element;
    }
#pragma unroll
    for (int i = 0; i < loads_at_once; ++i) {
      const KeyOf<Storage> key = columns.format.key(held[i]);
      if (row + i * threads < length && !columns.format.is_missing(key)) visit(key);
    }
  }
}

/// Turns the counts into the numbers of keys up to and including each bin.
template <class Key>
__device__ void accumulate(Shared<Key>& shared) {
  static_assert(bins == 8 * threads);
  alignas(16) uint32_t own[8];
  auto* const stored = reinterpret_cast<uint4*>(shared.counts) + 2 * threadIdx.x;
  reinterpret_cast<uint4*>(own)[0] = stored[0];
  reinterpret_cast<uint4*>(own)[1] = stored[1];
  typename Shared<Key>::Scan(shared.scan).InclusiveSum(own, own);
  stored[0] = reinterpret_cast<uint4*>(own)[0];
  stored[1] = reinterpret_cast<uint4*>(own)[1];
}

template <class Storage>
__global__ void __launch_bounds__(threads, 2)
    select_long(Columns columns, Targets targets, int64_t first_column, int64_t first_target,
                Selection found) {
  using Key = KeyOf<Storage>;
  __shared__ Shared<Key> shared;
  const int64_t column = blockIdx.x;
  const int64_t target = first_target + threadIdx.x;
  const auto keys_before = [&](int bin) { return bin == 0 ? 0 : shared.counts[bin - 1]; };

  // This thread's place: its prefix, the number of that among the prefixes, and its place among their keys.
  Key prefix = 0;
  int group = 0;
  uint32_t place = 0;
  bool searching = false;

  int group_bits = 0;
  bool keep_now = false;
  bool are_kept = false;
  if (threadIdx.x == 0) shared.kept_count = 0;
  for (int open_bits = 8 * sizeof(Storage); open_bits > 0;) {
    const bool is_first = open_bits == 8 * sizeof(Storage);
    const int bits = std::min(open_bits, bin_bits - group_bits);
    const int shift = open_bits - bits;
    for (int bin = threadIdx.x; bin < bins; bin += threads) shared.counts[bin] = 0;
    __syncthreads();
    if (threadIdx.x < bins / 32) shared.chosen[threadIdx.x] = 0;
    if (threadIdx.x == 0) shared.chosen_keys = 0;

    const auto count_if_open = [&](Key key) {
      const Key own = key >> open_bits;
      int at = 0;
      for (int step = 1 << group_bits >> 1; step > 0; step /= 2)
        at += shared.prefixes[at + step] <= own ? step : 0;
      if (shared.prefixes[at] != own) return;
      atomicAdd(&shared.counts[at << bits | static_cast<int>(key >> shift & ((1 << bits) - 1))], 1);
      if (keep_now) shared.kept[atomicAdd(&shared.kept_count, 1)] = key;
    };
    if (is_first) {
      read_column<Storage>(columns, column, [&](Key key) { atomicAdd(&shared.counts[key >> shift], 1); });
    } else if (are_kept) {
      for (uint32_t index = threadIdx.x; index < shared.kept_count; index += threads)
        count_if_open(shared.kept[index]);
    } else {
      read_column<Storage>(columns, column, count_if_open);
    }
    __syncthreads();
    accumulate(shared);
    __syncthreads();

    if (is_first) {
      const int64_t valid = shared.counts[bins - 1];
      if (threadIdx.x == 0) found.valid[column] = valid;
      const int64_t wanted =
          target < targets.count ? targets.place(first_column + column, target, valid) : -1;
      searching = wanted >= 0 && wanted < valid;
      place = static_cast<uint32_t>(wanted);
      if (wanted >= valid) prefix = last_key<Key>;
    }

    // Each place finds its bin, and the bins that are found become the next prefixes.
    int bin = group << bits;
    if (searching) {
      place += keys_before(bin);
      for (int step = 1 << bits >> 1; step > 0; step /= 2)
        bin += shared.counts[bin + step - 1] <= place ? step : 0;
      place -= keys_before(bin);
      prefix = prefix << bits | (bin & ((1 << bits) - 1));
      const bool is_new = (atomicOr(&shared.chosen[bin / 32], 1U << bin % 32) >> bin % 32 & 1) == 0;
      if (is_new) atomicAdd(&shared.chosen_keys, shared.counts[bin] - keys_before(bin));
    }
    open_bits = shift;
    shared.prefixes[threadIdx.x] = last_key<Key>;
    if (!__syncthreads_or(searching) || open_bits == 0) break;

    // Each warp counts the chosen bins, four words a lane.
    const int lane = threadIdx.x % warp_size;
    int in_lane = 0;
    for (int word = 0; word < 4; ++word) in_lane += __popc(shared.chosen[4 * lane + word]);
    int through_lane = in_lane;
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const int lower = __shfl_up_sync(~0U, through_lane, distance);
      if (lane >= distance) through_lane += lower;
    }
    group_bits = 32 - __clz(__shfl_sync(~0U, through_lane, warp_size - 1) - 1);
    group = __shfl_sync(~0U, through_lane - in_lane, bin / 128);
    for (int word = bin / 128 * 4; word < bin / 32; ++word) group += __popc(shared.chosen[word]);
    group = searching ? group + __popc(shared.chosen[bin / 32] & ((1U << bin % 32) - 1)) : 0;
    if (searching)
      atomicMin(reinterpret_cast<std::conditional_t<sizeof(Key) == 8, unsigned long long, unsigned>*>(
                    &shared.prefixes[group]),
                prefix);
    are_kept = are_kept || keep_now;
    keep_now = !are_kept && shared.chosen_keys <= kept_bytes / sizeof(Key);
  }
  if (target < targets.count) found.keys(column, target) = prefix;
}

}  // namespace

void select(Stream& stream, const Columns& columns, const Targets& targets, int64_t first_column,
            const Selection& found) {
  if (columns.rows <= longest_short_column) {
    return KeyTypes::visit(columns.format.key_type(), [&]<class Key>(Key) {
      select_short_columns<Key>(stream, columns, targets, first_column, found);
    });
  }
  StorageTypes::visit(columns.format.storage_type(), [&]<class Storage>(Storage) {
    for (int64_t first_target = 0; first_target < targets.count; first_target += threads) {
      select_long<Storage><<<columns.count(), threads, 0, cuda_stream(stream)>>>(
          columns, targets, first_column, first_target, found);
      check_launch();
    }
  });
}

}  // namespace rankwise::percentile::gpu
