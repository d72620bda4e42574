// Radix selection of many places at once, by a team of threads for each column.
//
// Every place that is wanted lies among the keys with some prefix. A pass shares the bins out among the
// distinct prefixes and counts the next bits of the keys that have one. Once few keys do, they move to shared
// memory, and the last few are sorted.
//
// A block has one team, or eight for columns that lie side by side. Those go through the same passes, in
// which neighbouring lanes read the columns of one sector, whatever their teams.
#include <array>
#include <functional>

#include "kernels/percentile/select_short.cuh"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/shared_memory.cuh"

namespace rankwise::percentile::gpu {
namespace {

constexpr int bin_bits = 12;
constexpr int bins = 1 << bin_bits;
constexpr int loads_at_once = 8;
constexpr int teams_side_by_side = 8;
constexpr int most_to_sort = 128;

/// What one team has of shared memory.
template <class KeyType, int team_count>
struct alignas(16) Team {
  using Key = KeyType;
  static constexpr int teams = team_count;
  static constexpr int threads = teams == 1 ? 512 : 128;  // and as many places at once
  /// Once keys are kept, eight teams give most of their bins up to them.
  static constexpr int bits_beside_kept = teams == 1 ? bin_bits : 10;
  /// Eight teams leave L1 room for the loads under way, and their equal bins lie in different banks.
  static constexpr int kept_bytes = teams == 1 ? 20 << 10 : 19'680;
  static constexpr int most_kept = kept_bytes / sizeof(Key);

  __device__ Key* kept() { return reinterpret_cast<Key*>(counts + (1 << bits_beside_kept)); }

  uint32_t counts[(1 << bits_beside_kept) + kept_bytes / sizeof(uint32_t)];
  uint32_t chosen[bins / 32];  ///< A bit for each bin that holds a wanted place.
  Key prefixes[threads];       ///< Sorted, and padded to a power of two.
  uint32_t of_warps[threads / warp_size];
  uint32_t kept_count;
  uint32_t listed_count;
  uint32_t chosen_keys;
  uint32_t missing;
  int group_bits;
};

/// Keys that a thread works on together, so that their lookups in shared memory overlap. Missing ones take
/// part, since they sort last.
template <class Key>
struct Batch {
  Key keys[loads_at_once];
  bool is_in[loads_at_once];
};

/// Calls `visit(batch)` for the `key_of` all `elements`, while the next batch is on its way. It is compiled
/// apart for the last batch, so that the others need no checks.
template <class Team, bool is_sliver = false, class Storage, class KeyOfElement, class Visit>
__device__ void read_keys(const Storage* elements, int length, int64_t stride, KeyOfElement key_of,
                          Visit visit) {
  const int first = threadIdx.x / Team::teams;
  elements += first * stride;
  stride *= Team::threads;
  int remaining = (length - first + Team::threads - 1) / Team::threads;
  Storage arriving[loads_at_once] = {};
  const auto load = [&] {
    if (remaining >= loads_at_once) {
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i, elements += stride) {
        if constexpr (is_sliver) {  // Other blocks want the rest of the line.
          asm("ld.global.nc.L1::no_allocate.L2::128B.u32 %0, [%1];" : "=r"(arriving[i]) : "l"(elements));
        } else {
          arriving[i] = *elements;
        }
      }
    } else {
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        if (i < remaining) arriving[i] = elements[i * stride];
      }
    }
  };
  const auto convert = [&](int count) {
    Batch<KeyOf<Storage>> batch;
#pragma unroll
    for (int i = 0; i < loads_at_once; ++i) {
      batch.keys[i] = key_of(arriving[i]);
      batch.is_in[i] = i < count;
    }
    return batch;
  };
  for (load(); remaining >= loads_at_once;) {
    const auto batch = convert(loads_at_once);
    remaining -= loads_at_once;
    load();
    visit(batch);
  }
  if (remaining > 0) visit(convert(remaining));
}

/// Appends the keys that are in `batch` to those that are kept.
template <class Team>
__device__ void keep(const Batch<typename Team::Key>& batch, Team& team) {
  uint32_t count = 0;
#pragma unroll
  for (int i = 0; i < loads_at_once; ++i) count += batch.is_in[i] ? 1 : 0;
  auto* next = team.kept() + atomicAdd(&team.kept_count, count);
#pragma unroll
  for (int i = 0; i < loads_at_once; ++i) {
    if (batch.is_in[i]) *next++ = batch.keys[i];
  }
}

/// Leaves in `batch` the keys that have one of the team's prefixes, and returns the number of each one's.
template <class Team>
__device__ std::array<int, loads_at_once> find_groups(Batch<typename Team::Key>& batch, const Team& team,
                                                      int group_bits, int open_bits) {
  std::array<int, loads_at_once> groups{};
  for (int step = 1 << group_bits >> 1; step > 0; step /= 2) {
#pragma unroll
    for (int i = 0; i < loads_at_once; ++i)
      groups[i] += team.prefixes[groups[i] + step] <= batch.keys[i] >> open_bits ? step : 0;
  }
#pragma unroll
  for (int i = 0; i < loads_at_once; ++i)
    batch.is_in[i] &= team.prefixes[groups[i]] == batch.keys[i] >> open_bits;
  return groups;
}

/// All threads call it, once no team has more than `most_to_sort` kept keys with a prefix. Returns those of
/// the thread's `own` team from `lowest` on, in order.
template <class Team, class Key = typename Team::Key>
__device__ const Key* sort_chosen(Team& own, Team& served, int group_bits, int open_bits, Key lowest) {
  static_assert(most_to_sort <= Team::threads);
  const auto list_chosen = [&](Batch<Key> batch) {
    find_groups(batch, served, group_bits, open_bits);
#pragma unroll
    for (int i = 0; i < loads_at_once; ++i) {
      if (batch.is_in[i])
        reinterpret_cast<Key*>(served.counts)[atomicAdd(&served.listed_count, 1)] = batch.keys[i];
    }
  };
  read_keys<Team>(served.kept(), static_cast<int>(served.kept_count), 1, std::identity(), list_chosen);
  __syncthreads();
  const auto* const listed = reinterpret_cast<const Key*>(own.counts);
  const int member = threadIdx.x % Team::threads;
  const auto count = static_cast<int>(own.listed_count);
  const Key key = member < count ? listed[member] : 0;
  int place = 0;
  int lower = 0;
#pragma unroll 4
  for (int other = 0; other < count; ++other) {
    place += listed[other] < key || (listed[other] == key && other < member) ? 1 : 0;
    lower += listed[other] < lowest ? 1 : 0;
  }
  if (member < count) own.prefixes[place] = key;
  __syncthreads();
  return own.prefixes + lower;
}

/// Turns the counts into the numbers of keys up to and including each bin.
template <int bits, class Team>
__device__ void accumulate(Team& team) {
  constexpr int quads = (1 << bits) / 4 / Team::threads;
  const int member = threadIdx.x % Team::threads;
  // Neighbouring lanes start at different quads of their runs, and so in different banks.
  auto* const run = reinterpret_cast<uint4*>(team.counts) + member * quads;
  const int first = member * quads / 8 % quads;
  uint32_t total = 0;
  uint32_t before_first = 0;
#pragma unroll
  for (int step = 0; step < quads; ++step) {
    const uint4 quad = run[(first + step) % quads];
    total += quad.x + quad.y + quad.z + quad.w;
    if (first + step >= quads) before_first += quad.x + quad.y + quad.z + quad.w;
  }
  uint32_t sum = sum_through_lane(total);
  if (member % warp_size == warp_size - 1) team.of_warps[member / warp_size] = sum;
  __syncthreads();
  for (int warp = 0; warp < member / warp_size; ++warp) sum += team.of_warps[warp];
  sum += before_first - total;
#pragma unroll
  for (int step = 0; step < quads; ++step) {
    if (first + step == quads) sum -= total;
    uint4 quad = run[(first + step) % quads];
    quad.w += quad.z += quad.y += quad.x += sum;
    run[(first + step) % quads] = quad;
    sum = quad.w;
  }
}

/// The usual kinds become keys with less work than any `KeyFormat` takes.
enum class Elements { any, keys, ascending_floats };

template <Elements kind, class Storage>
__device__ KeyOf<Storage> key_of_kind(Storage bits, const KeyFormat& format) {
  if constexpr (kind == Elements::ascending_floats) {
    const uint32_t flip = static_cast<int32_t>(bits) >> 31 | 1U << 31;
    return isnan(__uint_as_float(bits)) ? last_key<uint32_t> : bits ^ flip;
  } else {
    return kind == Elements::keys ? bits : format.key(bits);
  }
}

template <class Storage, Elements kind, class Team>
__global__ void __launch_bounds__(Team::teams* Team::threads, Team::teams == 1 ? 2 : 1)
    select_long(Columns columns, Targets targets, int64_t first_column, int targets_at_once,
                Selection found) {
  await_earlier_kernels();
  using Key = KeyOf<Storage>;
  constexpr int top_shift = std::max(int{8 * sizeof(Storage)} - bin_bits, 0);
  extern __shared__ uint4 memory[];
  auto* const teams = reinterpret_cast<Team*>(memory);
  Team& own = teams[threadIdx.x / Team::threads];
  Team& served = teams[threadIdx.x % Team::teams];
  const int member = threadIdx.x % Team::threads;
  const int64_t column = int64_t{blockIdx.x} * Team::teams + threadIdx.x / Team::threads;
  const int64_t target = int64_t{blockIdx.y} * targets_at_once + member;
  const bool has_target = member < targets_at_once && target < targets.count && column < columns.count();
  const auto keys_before = [&](int bin) { return bin == 0 ? 0 : own.counts[bin - 1]; };
  // Passes go down and up by turns, so that each starts with what the cache still has.
  bool goes_up = true;
  const auto read_column = [&](auto visit) {
    const int64_t read = int64_t{blockIdx.x} * Team::teams + threadIdx.x % Team::teams;
    goes_up = !goes_up;
    if (read >= columns.count()) return;
    const Storage* const top = columns.top_of<Storage>(read);
    const auto length = static_cast<int>(columns.length_of(read));
    const int64_t stride = columns.inner;
    read_keys<Team, (Team::teams > 1)>(
        goes_up ? top + (length - 1) * stride : top, length, goes_up ? -stride : stride,
        [&](Storage bits) { return key_of_kind<kind>(bits, columns.format); }, visit);
  };

  // This thread's place: its prefix, the number of that among the prefixes, and its place among their keys.
  Key prefix = 0;
  int group = 0;
  uint32_t place = 0;
  bool searching = false;

  int group_bits = 0;
  bool keep_now = false;
  bool are_kept = false;
  if (member == 0) own.kept_count = own.listed_count = own.missing = 0;
  for (int open_bits = 8 * sizeof(Storage); open_bits > 0;) {
    const bool is_first = open_bits == 8 * sizeof(Storage);
    const int table_bits = are_kept || keep_now ? Team::bits_beside_kept : bin_bits;
    const int bits = std::min(open_bits, table_bits - group_bits);
    const int shift = open_bits - bits;
    for (int quad = member; quad < (1 << table_bits) / 4; quad += Team::threads)
      reinterpret_cast<uint4*>(own.counts)[quad] = {};
    __syncthreads();
    if (member < bins / 32) own.chosen[member] = 0;
    if (member == 0) own.chosen_keys = 0;

    const auto count_open = [&](Batch<Key> batch) {
      const auto groups = find_groups(batch, served, group_bits, open_bits);
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        const int bin = groups[i] << bits | static_cast<int>(batch.keys[i] >> shift & ((1 << bits) - 1));
        if (batch.is_in[i]) atomicAdd(&served.counts[bin], 1);
      }
      if (keep_now) keep(batch, served);
    };
    if (is_first) {
      uint32_t last_keys = 0;
      read_column([&](const Batch<Key>& batch) {
#pragma unroll
        for (int i = 0; i < loads_at_once; ++i) {
          if (!batch.is_in[i]) continue;
          atomicAdd(&served.counts[batch.keys[i] >> top_shift & (bins - 1)], 1);
          if (kind != Elements::ascending_floats) last_keys += batch.keys[i] == last_key<Key> ? 1 : 0;
        }
      });
      if (last_keys != 0 && columns.format.can_be_missing()) atomicAdd(&served.missing, last_keys);
    } else if (are_kept) {
      read_keys<Team>(served.kept(), static_cast<int>(served.kept_count), 1, std::identity(), count_open);
    } else {
      read_column(count_open);
    }
    __syncthreads();
    table_bits == bin_bits ? accumulate<bin_bits>(own) : accumulate<Team::bits_beside_kept>(own);
    __syncthreads();

    if (is_first) {
      // The last bin of floats has only NaN.
      const int64_t valid =
          kind == Elements::ascending_floats ? own.counts[bins - 2] : own.counts[bins - 1] - own.missing;
      if (target == 0 && column < columns.count()) found.valid[column] = valid;
      const int64_t wanted = has_target ? targets.place(first_column + column, target, valid) : -1;
      searching = wanted >= 0 && wanted < valid;
      place = static_cast<uint32_t>(wanted);
      if (wanted >= valid) prefix = last_key<Key>;
    }

    // Each place finds its bin, and the bins that are found become the next prefixes.
    int bin = group << bits;
    if (searching) {
      place += keys_before(bin);
      for (int step = 1 << bits >> 1; step > 0; step /= 2)
        bin += own.counts[bin + step - 1] <= place ? step : 0;
      place -= keys_before(bin);
      prefix = prefix << bits | (bin & ((1 << bits) - 1));
      const bool is_new = (atomicOr(&own.chosen[bin / 32], 1U << bin % 32) >> bin % 32 & 1) == 0;
      if (is_new) atomicAdd(&own.chosen_keys, own.counts[bin] - keys_before(bin));
    }
    open_bits = shift;
    own.prefixes[member] = last_key<Key>;
    if (!__syncthreads_or(searching) || open_bits == 0) break;

    // Each warp counts the chosen bins, four words a lane.
    const int lane = threadIdx.x % warp_size;
    uint32_t in_lane = 0;
    for (int word = 0; word < 4; ++word) in_lane += __popc(own.chosen[4 * lane + word]);
    const uint32_t through_lane = sum_through_lane(in_lane);
    if (member == warp_size - 1) own.group_bits = 32 - __clz(max(through_lane, 1U) - 1);
    group = __shfl_sync(~0U, through_lane - in_lane, bin / 128);
    for (int word = bin / 128 * 4; word < bin / 32; ++word) group += __popc(own.chosen[word]);
    group = searching ? group + __popc(own.chosen[bin / 32] & ((1U << bin % 32) - 1)) : 0;
    if (searching)
      atomicMin(reinterpret_cast<std::conditional_t<sizeof(Key) == 8, unsigned long long, unsigned>*>(
                    &own.prefixes[group]),
                prefix);
    are_kept = are_kept || keep_now;
    keep_now = __syncthreads_and(!are_kept && own.chosen_keys <= Team::most_kept);
    group_bits = 0;
    for (int team = 0; team < Team::teams; ++team) group_bits = max(group_bits, teams[team].group_bits);

    // After the first pass a key's top bits are its bin, so one lookup tells whether to keep it.
    if (is_first && keep_now) {
      read_column([&](Batch<Key> batch) {
#pragma unroll
        for (int i = 0; i < loads_at_once; ++i) {
          const uint32_t top = static_cast<uint32_t>(batch.keys[i] >> top_shift) % bins;
          batch.is_in[i] &= (served.chosen[top / 32] >> top % 32 & 1) != 0;
        }
        keep(batch, served);
      });
      are_kept = true;
      keep_now = false;
    }
    if (are_kept && __syncthreads_and(own.chosen_keys <= most_to_sort)) {
      const Key* const sorted = sort_chosen(own, served, group_bits, open_bits, prefix << open_bits);
      if (searching) prefix = sorted[place];
      break;
    }
  }
  if (has_target) found.keys(column, target) = prefix;
}

template <class Storage, Elements kind, int teams>
void select_long_columns(Stream& stream, const Columns& columns, const Targets& targets, int64_t first_column,
                         const Selection& found) {
  using Own = Team<KeyOf<Storage>, teams>;
  constexpr int bytes = teams * sizeof(Own);
  static_assert(teams > 1 || rankwise::gpu::fits_every_gpu(bytes), "only teams side by side can give way");
  const auto kernel = select_long<Storage, kind, Own>;
  reserve_shared_memory(kernel, bytes);
  // Where blocks are to spare, each takes fewer places, and so finds more of their bits in a pass.
  const int64_t blocks = ceil_div(columns.count(), teams);
  const int64_t sharers = ceil_div(gpu_attribute(cudaDevAttrMultiProcessorCount), 2 * blocks);
  const auto at_once =
      static_cast<int>(std::min<int64_t>(round_up(ceil_div(targets.count, sharers), 2), Own::threads));
  launch(stream, kernel, {dim3(blocks, ceil_div(targets.count, at_once)), teams * Own::threads, bytes},
         columns, targets, first_column, at_once, found);
}

}  // namespace

bool reads_interleaved(const Stream& /*stream*/, const Columns& columns, int64_t targets) {
  using Own = Team<uint32_t, teams_side_by_side>;
  static_assert(sizeof(Own) % 128 == 16);
  return columns.rows <= longest_short_column ||
         (columns.format.type.bytes == sizeof(uint32_t) && columns.inner >= teams_side_by_side &&
          targets <= Own::threads &&
          2 * columns.count() >= teams_side_by_side * gpu_attribute(cudaDevAttrMultiProcessorCount) &&
          int{teams_side_by_side * sizeof(Own)} <= gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
}

void select(Stream& stream, const Columns& columns, const Targets& targets, int64_t first_column,
            const Selection& found) {
  if (columns.rows <= longest_short_column) {
    return KeyTypes::visit(columns.format.key_type(), [&]<class Key>(Key) {
      select_short_columns<Key>(stream, columns, targets, first_column, found);
    });
  }
  const KeyFormat& format = columns.format;
  if (gpu::reads_interleaved(stream, columns, targets.count)) {
    const auto select_all =
        format.is_of_keys() ? select_long_columns<uint32_t, Elements::keys, teams_side_by_side>
        : format.type == type_of<float> && format.flip == KeyFormat::of(format.type).flip
            ? select_long_columns<uint32_t, Elements::ascending_floats, teams_side_by_side>
            : select_long_columns<uint32_t, Elements::any, teams_side_by_side>;
    return select_all(stream, columns, targets, first_column, found);
  }
  StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
    constexpr Elements of_keys = std::is_same_v<Storage, KeyOf<Storage>> ? Elements::keys : Elements::any;
    (format.is_of_keys()
         ? select_long_columns<Storage, of_keys, 1>
         : select_long_columns<Storage, Elements::any, 1>)(stream, columns, targets, first_column, found);
  });
}

}  // namespace rankwise::percentile::gpu
