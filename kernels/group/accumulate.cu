// The method follows the size of the table:
// - One that fits shared memory is copied there for each block. With one column, small_table.cu takes it.
// - Extremes alone are kept in place while they fit L2. Each is read first, and few rows improve it. Where
//   groups are large, most rows lie within what all of a band of slots have reached, and read nothing.
// - Otherwise rows are sorted by the top bits of their slots, and a block's copy moves along with them.
#include <thrust/iterator/counting_iterator.h>

#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <utility>

#include "kernels/group/accumulate.hpp"
#include "kernels/group/passes.hpp"
#include "kernels/group/small_table.hpp"
#include "kernels/group/window.cuh"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/warp.cuh"

namespace rankwise::group::gpu {
namespace {

constexpr int threads = 1024;
template <class Storage>
constexpr int loads_at_once = sizeof(Storage) == 8 ? 4 : 8;

// Rows are sorted in parts that give each slot this many, so that the memory for it follows the groups.
constexpr int64_t sorted_rows_per_slot = 64;
constexpr int64_t fewest_sorted_rows = 1 << 20;
constexpr int64_t usual_sorted_rows = 1 << 25;

struct Layout {
  uint32_t window_slots = 0;
  int copy_bits = 0;
  /// If not 0, rows come in runs whose ids differ only below this power of two.
  uint32_t run_slots = 0;
  int64_t blocks_per_layer = 1;
  int64_t block_elements = 0;
  /// If there is no window, perhaps the least `Ends` of each 2^band_bits slots.
  Span<const uint64_t> bands = {};
  int band_bits = 0;
};

constexpr int64_t band_bytes = 32 << 10;
constexpr int64_t first_rows_per_slot = 16;

/// A warp takes a band.
template <class Key>
__global__ void fit_bands(const __grid_constant__ States table, int band_bits, Ends<Key>* bands) {
  await_earlier_kernels();
  const Range own =
      Range{0, 1 << band_bits}.shifted(int64_t{blockIdx.x} << band_bits).within({0, table.slots});
  Ends<Key> least{last_key<Key>, last_key<Key>};
  for (int64_t slot = own.begin + threadIdx.x; slot < own.end; slot += blockDim.x)
    least = {min(least.low, table.ends<Key>(slot).low), min(least.high, table.ends<Key>(slot).high)};
  least = {least_in_warp(least.low), least_in_warp(least.high)};
  if (threadIdx.x == 0) bands[blockIdx.x] = least;
}

/// Whether a row can be an extreme of its group. Sorted keys give a whole warp one group.
template <class Key>
__device__ bool stands_out(uint32_t slot, Key key, bool is_missing) {
  if (!__all_sync(~0U, slot == __shfl_sync(~0U, slot, 0))) return true;
  const Key lowest = least_in_warp(key);
  const Key highest = ~least_in_warp<Key>(is_missing ? last_key<Key> : ~key);
  const auto is_first = [](bool holds) {
    return __ffs(__ballot_sync(~0U, holds)) == threadIdx.x % warpSize + 1;
  };
  const bool is_lowest = is_first(key == lowest);
  return is_first(key == highest) || is_lowest;
}

/// With `is_single`, the table has one column. Without `tallies`, it has neither counts nor sums.
template <class Storage, bool is_single, bool tallies>
__global__ void __launch_bounds__(threads)
    take_rows(const __grid_constant__ Rows rows, const __grid_constant__ States table, Layout layout) {
  await_earlier_kernels();
  using Key = KeyOf<Storage>;
  constexpr int at_once = is_single ? loads_at_once<Storage> : 2;
  constexpr int tile = threads * at_once;
  extern __shared__ uint4 memory[];
  const int64_t inner = is_single ? 1 : rows.values.inner;
  const int64_t outer = is_single ? 0 : blockIdx.x / layout.blocks_per_layer;
  const int64_t begin = (blockIdx.x - outer * layout.blocks_per_layer) * layout.block_elements;
  const int64_t end = std::min(begin + layout.block_elements, rows.layer_size());
  const int64_t left = rows.first_column + outer * inner;
  const auto slots = static_cast<uint32_t>(table.slots);
  const Storage* const values = rows.layer<Storage>(outer);
  const int copy = threadIdx.x & ((1 << layout.copy_bits) - 1);

  const Window<Key> window(memory, static_cast<int>(layout.window_slots * inner) << layout.copy_bits, table);
  uint32_t base = 0;
  const auto cell_of = [&](uint32_t slot, int64_t column) {
    return is_single ? slot : slot * table.columns + left + column;
  };
  const auto flush = [&] {
    __syncthreads();
    window.flush([&](int index) {
      const int own = index >> layout.copy_bits;
      return cell_of(base + own / static_cast<int>(inner), own % static_cast<int>(inner));
    });
    __syncthreads();
  };
  for (int word = threadIdx.x; !tallies && word < layout.bands.size(); word += threads)
    reinterpret_cast<uint64_t*>(memory)[word] = layout.bands.address()[word];
  __syncthreads();

  for (int64_t first = begin; first < end; first += tile) {
    const auto remaining = static_cast<int>(std::min<int64_t>(end - first, +tile) - threadIdx.x);
    Storage bits[at_once] = {};
    uint32_t slot[at_once];
    int64_t column[at_once];
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      const int64_t index = first + threadIdx.x + i * threads;
      const int64_t row = inner == 1 ? index : index / inner;
      column[i] = index - row * inner;
      slot[i] = no_slot;
      if (i * threads < remaining) {
        bits[i] = values[index];
        slot[i] = rows.slots.of(row);
      }
    }
    if (is_single && layout.run_slots != 0) {
      const uint32_t middle = rows.slots.of((first + std::min(first + tile, end)) / 2);
      if (middle < slots && middle - base >= layout.window_slots) {
        flush();
        base = ((middle + rows.slots.offset) & ~(layout.run_slots - 1)) - rows.slots.offset;
      }
    }

    if (!tallies && layout.window_slots == 0 && __all_sync(~0U, slot[0] == __shfl_sync(~0U, slot[0], 0))) {
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        const Key key = table.format.key(bits[i]);
        if (!stands_out(slot[i], key, table.format.is_missing(key))) slot[i] = no_slot;
      }
    }
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      if (tallies || layout.bands.size() == 0 || slot[i] >= slots) continue;
      const Ends<Key> reached = reinterpret_cast<const Ends<Key>*>(memory)[slot[i] >> layout.band_bits];
      const Key key = table.format.key(bits[i]);
      if (~key <= reached.low && key <= reached.high) slot[i] = no_slot;
    }

    const auto is_near = [&](int i) { return slot[i] - base < layout.window_slots; };
    const auto index_of = [&](int i) {
      return static_cast<int>((slot[i] - base) * inner + column[i]) << layout.copy_bits | copy;
    };
    Ends<Key> held[at_once];
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      if (slot[i] < slots)
        held[i] = is_near(i) ? window.ends(index_of(i)) : table.ends<Key>(cell_of(slot[i], column[i]));
    }
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      if (tallies) __syncwarp();  // Lanes that parted over a carry would otherwise stay apart.
      if (slot[i] >= slots) continue;
      const Key key = table.format.key(bits[i]);
      if (table.format.is_missing(key)) {
        if (held[i].is_empty()) table.note_missing(slot[i]);
      } else if (!tallies && ~key <= held[i].low && key <= held[i].high) {
        continue;
      } else if (is_near(i)) {
        window.raise(index_of(i), held[i], key);
        if (tallies && table.counts != nullptr) window.count(index_of(i));
        if (tallies && table.limbs != nullptr) window.add(index_of(i), bits[i]);
      } else {
        const int64_t cell = cell_of(slot[i], column[i]);
        table.raise<Key>(cell, held[i], {~key, key});
        if (tallies)
          table.tally(cell, bits[i], [](int64_t& word, int64_t amount) { atomic_add(word, amount); });
      }
    }
  }
  flush();
}

template <class Storage>
void take_as_they_lie(Stream& stream, const Rows& rows, const States& table, uint32_t run_slots,
                      Span<const uint64_t> bands = {}, int band_bits = 0) {
  constexpr int64_t tile = threads * loads_at_once<Storage>;
  const int64_t cells = table.slots * rows.values.inner;
  const int64_t wanted = ceil_div(gpu_attribute(cudaDevAttrMultiProcessorCount), rows.values.outer);
  Layout layout{.window_slots = run_slots, .run_slots = run_slots, .bands = bands, .band_bits = band_bits};
  layout.block_elements = round_up(ceil_div(rows.layer_size(), wanted), tile);
  layout.blocks_per_layer = ceil_div(rows.layer_size(), layout.block_elements);
  if (run_slots == 0 && cells <= most_window_cells(table.shape())) {
    layout.window_slots = static_cast<uint32_t>(table.slots);
    layout.copy_bits = window_copy_bits(table, cells);
  }

  const auto kernel = table.columns > 1    ? take_rows<Storage, false, true>
                      : has_tallies(table) ? take_rows<Storage, true, true>
                                           : take_rows<Storage, true, false>;
  const auto bytes = static_cast<int>((layout.window_slots * rows.values.inner << layout.copy_bits) *
                                          window_cell_bytes(table.shape()) +
                                      bands.size_bytes());
  reserve_shared_memory(kernel, bytes);
  launch(stream, kernel, {layout.blocks_per_layer * rows.values.outer, threads, bytes}, rows, table, layout);
}

/// The bands are fitted anew whenever the rows have doubled.
template <class Storage>
void take_with_bands(Stream& stream, const Rows& rows, const States& table, Bytes scratch) {
  using Band = Ends<KeyOf<Storage>>;
  const int band_bits = std::bit_width(static_cast<uint64_t>(table.slots - 1) / (band_bytes / sizeof(Band)));
  const Span<Band> bands = scratch.as<Band>().slice({0, ceil_div(table.slots, int64_t{1} << band_bits)});
  for (Range part; part.end < rows.values.rows;) {
    part =
        Range{part.end, std::max(2 * part.end, round_up(first_rows_per_slot * table.slots, threads))}.within(
            {0, rows.values.rows});
    launch(stream, fit_bands<KeyOf<Storage>>, {bands.size(), 32}, table, band_bits, bands.address());
    Rows some = rows;
    some.values.address += part.begin * sizeof(Storage);
    some.values.rows = part.size();
    some.slots.ids += part.begin;
    take_as_they_lie<Storage>(stream, some, table, 0, bands.template as<const uint64_t>(), band_bits);
  }
}

/// Each half of L2 keeps its own copy of what it reads.
bool extremes_fit_l2(const States& table) {
  return table.slots * 2 * table.format.key_type().bytes <= gpu_attribute(cudaDevAttrL2CacheSize) / 2;
}

bool suits_bands(const Rows& rows, const States& table) {
  return table.columns == 1 && !has_tallies(table) && extremes_fit_l2(table) &&
         rows.values.rows >= fewest_sorted_rows && rows.values.rows >= 4 * first_rows_per_slot * table.slots;
}

/// If not, positions are found from the rows as they came.
bool sorts_origins(const States& table) { return table.positions != nullptr && !extremes_fit_l2(table); }

/// The sorted rows, the sort's second copy and its counters, and perhaps origins before and after.
int64_t sorting_bytes_per_row(const States& table) {
  return 2 * (sizeof(uint32_t) + std::max<int64_t>(table.format.type.bytes, sizeof(uint32_t))) + 1 +
         (sorts_origins(table) ? 2 * sizeof(uint32_t) : 0);
}
constexpr int64_t sorting_fixed_bytes = 1 << 20;

template <class Storage>
void sort_and_take(Stream& stream, const Rows& rows, const States& table, int64_t at_once, Bytes scratch,
                   Span<Ends<uint64_t>> bounds) {
  const auto run_slots = std::bit_floor(static_cast<uint32_t>(most_window_cells(table.shape())));
  const int64_t room = round_up(at_once, 256);
  const auto carve = [&]<class T>(T, int64_t count) {
    const Range bytes{0, count * int64_t{sizeof(T)}};
    return std::exchange(scratch, scratch.slice({bytes.end, scratch.size()})).slice(bytes).as<T>();
  };
  uint32_t* const ids = carve(uint32_t{}, room).address();
  Storage* const values = carve(Storage{}, room).address();
  const Span<uint32_t> numbers = carve(uint32_t{}, sorts_origins(table) ? room : 0);
  uint32_t* const origins = carve(uint32_t{}, numbers.size()).address();
  count_up(stream, numbers);

  for (const Range part : Range{0, rows.values.rows}.pieces(at_once)) {
    const auto sort = [&]<class T>(const T* from, T* to) {
      size_t spare = scratch.size();
      check_cuda(cub::DeviceRadixSort::SortPairs(
                     scratch.address(), spare, rows.slots.ids + part.begin, ids, from, to,
                     static_cast<int>(part.size()), std::countr_zero(run_slots),
                     std::bit_width(static_cast<uint32_t>(table.slots - 1)), cuda_stream(stream)),
                 "sorting rows by group");
    };
    sort(rows.layer<Storage>(0) + part.begin, values);
    const Rows sorted{{reinterpret_cast<std::byte*>(values), table.format, 1, part.size()},
                      {ids, rows.slots.offset},
                      0,
                      rows.first_position + part.begin,
                      origins};
    take_as_they_lie<Storage>(stream, sorted, table, run_slots);
    if (!sorts_origins(table)) continue;
    sort(static_cast<const uint32_t*>(numbers.address()), origins);  // It is stable, so they move alike.
    find_positions(stream, sorted, table, bounds);
  }
}

struct HasRows {
  States table;
  __device__ bool operator()(int64_t slot) const { return table.has_rows(slot); }
};

}  // namespace

bool is_small_table(const Stream& /*stream*/, TableShape shape) {
  return shape.slots <= most_window_cells(shape);
}

int64_t useful_scratch_bytes(const Stream& /*stream*/, const Rows& rows, const States& table) {
  if (table.columns > 1 || rows.values.rows < fewest_sorted_rows ||
      table.slots <= most_window_cells(table.shape()))
    return 0;

  if (!has_tallies(table) && extremes_fit_l2(table)) return suits_bands(rows, table) ? band_bytes : 0;
  const int64_t at_once =
      std::min(rows.values.rows, std::max(usual_sorted_rows, sorted_rows_per_slot * table.slots));
  return sorting_fixed_bytes + at_once * sorting_bytes_per_row(table);
}

void accumulate(Stream& stream, const Rows& rows, const States& table, Bytes scratch,
                Span<Ends<uint64_t>> bounds) {
  if (table.columns == 1 && gpu::is_small_table(stream, table.shape())) {
    take_into_small_table(stream, rows, table);
    return find_positions(stream, rows, table, bounds);
  }
  const int64_t at_once = (scratch.size() - sorting_fixed_bytes) / sorting_bytes_per_row(table);
  StorageTypes::visit(table.format.storage_type(), [&]<class Storage>(Storage) {
    if (suits_bands(rows, table) && scratch.size() >= band_bytes)
      return take_with_bands<Storage>(stream, rows, table, scratch);
    if (at_once < fewest_sorted_rows) return take_as_they_lie<Storage>(stream, rows, table, 0);
    sort_and_take<Storage>(stream, rows, table, at_once, scratch, bounds);
  });
  if (at_once < fewest_sorted_rows || !sorts_origins(table)) find_positions(stream, rows, table, bounds);
}

void list_slots(Stream& stream, const States& table, Span<int64_t> slots, Span<int64_t> count,
                Bytes scratch) {
  size_t room = scratch.size();
  check_cuda(cub::DeviceSelect::If(scratch.address(), room, thrust::counting_iterator<int64_t>(0),
                                   slots.address(), count.address(), static_cast<int>(table.slots),
                                   HasRows{table}, cuda_stream(stream)),
             "listing groups");
}

}  // namespace rankwise::group::gpu
