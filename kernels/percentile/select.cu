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

/// Keys that a thread works on together, so that their lookups in shared memory overlap.
template <class Key>
struct Batch {
  Key keys[loads_at_once];
  bool is_valid[loads_at_once];
};

/// Calls `visit(batch)` for all keys of `elements`, while the next batch is on its way.
template <class Storage, class Visit>
__device__ void read_keys(const Storage* elements, int length, int64_t stride, const KeyFormat& format,
                          Visit visit) {
  elements += threadIdx.x * stride;
  int remaining = length - static_cast<int>(threadIdx.x);
  Storage arriving[loads_at_once] = {};
  const auto load = [&](int count) {
#pragma unroll
    for (int i = 0; i < loads_at_once; ++i, elements += threads * stride) {
      if (i * threads < count) arriving[i] = *elements;
    }
  };
  for (load(remaining); remaining > 0; remaining -= loads_at_once * threads) {
    Batch<KeyOf<Storage>> batch;
#pragma unroll
    for (int i = 0; i < loads_at_once; ++i) {
      batch.keys[i] = format.key(arriving[i]);
      batch.is_valid[i] = i * threads < remaining && !format.is_missing(batch.keys[i]);
    }
    load(remaining - loads_at_once * threads);
    visit(batch);
  }
}

/// Appends the valid keys of `batch` to those that are kept.
template <class Key>
__device__ void keep(const Batch<Key>& batch, Shared<Key>& shared) {
  uint32_t count = 0;
#pragma unroll
  for (int i = 0; i < loads_at_once; ++i) count += batch.is_valid[i] ? 1 : 0;
  if (count == 0) return;
  uint32_t next = atomicAdd(&shared.kept_count, count);
#pragma unroll
  for (int i = 0; i < loads_at_once; ++i) {
    if (batch.is_valid[i]) shared.kept[next++] = batch.keys[i];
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

/// With `are_keys`, the columns are contiguous and need no conversion.
template <class Storage, bool are_keys>
__global__ void __launch_bounds__(threads, 2)
    select_long(Columns columns, Targets targets, int64_t first_column, int64_t first_target,
                Selection found) {
  using Key = KeyOf<Storage>;
  __shared__ Shared<Key> shared;
  const int64_t column = blockIdx.x;
  const int64_t target = first_target + threadIdx.x;
  const auto keys_before = [&](int bin) { return bin == 0 ? 0 : shared.counts[bin - 1]; };
  const auto read_column = [&](auto visit) {
    const Storage* const top = columns.top_of<Storage>(column);
    const auto length = static_cast<int>(columns.length_of(column));
    if constexpr (are_keys) {
      read_keys(top, length, 1, KeyFormat{}, [&](Batch<Key>& batch) {
#pragma unroll
        for (int i = 0; i < loads_at_once; ++i)
          batch.is_valid[i] &= !columns.format.is_missing(batch.keys[i]);
        visit(batch);
      });
    } else {
      read_keys(top, length, columns.inner, columns.format, visit);
    }
  };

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

    const auto count_open = [&](Batch<Key>& batch) {
      int at[loads_at_once] = {};
      for (int step = 1 << group_bits >> 1; step > 0; step /= 2) {
#pragma unroll
        for (int i = 0; i < loads_at_once; ++i)
          at[i] += shared.prefixes[at[i] + step] <= batch.keys[i] >> open_bits ? step : 0;
      }
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i)
        batch.is_valid[i] &= shared.prefixes[at[i]] == batch.keys[i] >> open_bits;
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        const int bin = at[i] << bits | static_cast<int>(batch.keys[i] >> shift & ((1 << bits) - 1));
        if (batch.is_valid[i]) atomicAdd(&shared.counts[bin], 1);
      }
      if (keep_now) keep(batch, shared);
    };
    if (is_first) {
      read_column([&](const Batch<Key>& batch) {
#pragma unroll
        for (int i = 0; i < loads_at_once; ++i) {
          if (batch.is_valid[i]) atomicAdd(&shared.counts[batch.keys[i] >> shift], 1);
        }
      });
    } else if (are_kept) {
      read_keys(shared.kept, static_cast<int>(shared.kept_count), 1, KeyFormat{}, count_open);
    } else {
      read_column(count_open);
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

    // After the first pass a key's top bits are its bin, so one lookup tells whether to keep it.
    if (is_first && keep_now) {
      read_column([&](Batch<Key>& batch) {
#pragma unroll
        for (int i = 0; i < loads_at_once; ++i) {
          const uint32_t top = static_cast<uint32_t>(batch.keys[i] >> shift) % bins;
          batch.is_valid[i] &= (shared.chosen[top / 32] >> top % 32 & 1) != 0;
        }
        keep(batch, shared);
      });
      are_kept = true;
      keep_now = false;
    }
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
    constexpr bool can_be_keys = std::is_same_v<Storage, KeyOf<Storage>>;
    const bool are_keys = columns.inner == 1 && columns.format.is_of_keys();
    const auto kernel = are_keys ? select_long<Storage, can_be_keys> : select_long<Storage, false>;
    for (int64_t first_target = 0; first_target < targets.count; first_target += threads) {
      kernel<<<columns.count(), threads, 0, cuda_stream(stream)>>>(columns, targets, first_column,
                                                                   first_target, found);
      check_launch();
    }
  });
}

}  // namespace rankwise::percentile::gpu
