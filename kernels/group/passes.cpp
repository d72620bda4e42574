#include "kernels/group/passes.hpp"

#include "kernels/runtime/loops.hpp"

namespace rankwise::group {
namespace {

/// The highest minimum, and the complement of the lowest maximum. A key between those is no cell's extreme.
template <class Key>
struct FindBounds {
  States table;
  int64_t first_column;
  int64_t columns;
  Ends<uint64_t>* bounds;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const Ends<Key> ends = table.ends<Key>(index / columns * table.columns + first_column + index % columns);
    if (ends.is_empty()) return;
    if (const Key low = ~ends.low; low > atomic_peek(bounds->low)) atomic_max(bounds->low, low);
    if (const Key high = ~ends.high; high > atomic_peek(bounds->high)) atomic_max(bounds->high, high);
  }
};

template <class Storage>
struct FindPosition {
  using Key = KeyOf<Storage>;
  // Loaded together, since a GPU would otherwise wait for each.
  static constexpr int at_once = 8;

  Rows rows;
  States table;
  const Ends<uint64_t>* bounds;
  int64_t stride;  ///< A layer is this many tasks, and a task takes every such element.

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t outer = rows.values.outer == 1 ? 0 : task / stride;
    const int64_t first = task - outer * stride;
    Key keys[at_once] = {};
    for (int i = 0; i < at_once; ++i) {
      if (first + i * stride < rows.layer_size()) keys[i] = rows.layer<Storage>(outer)[first + i * stride];
    }
    const auto highest_low = static_cast<Key>(bounds->low);
    const auto lowest_high = static_cast<Key>(~bounds->high);
    for (int i = 0; i < at_once; ++i) {
      const Key key = table.format.key(static_cast<Storage>(keys[i]));
      if ((key > highest_low && key < lowest_high) || table.format.is_missing(key)) continue;
      if (first + i * stride < rows.layer_size()) try_element(outer, first + i * stride, key);
    }
  }

  RANKWISE_PORTABLE void try_element(int64_t outer, int64_t index, Key key) const {
    rows.place(outer, index, table, [&](int64_t /*slot*/, int64_t cell, int64_t row) {
      const Ends<Key> ends = table.ends<Key>(cell);
      const auto position =
          ~static_cast<uint64_t>(rows.first_position + (rows.origins != nullptr ? rows.origins[row] : row));
      Ends<uint64_t>& first = table.positions[cell];
      if (static_cast<Key>(~key) == ends.low && position > atomic_peek(first.low))
        atomic_max(first.low, position);
      if (key == ends.high && position > atomic_peek(first.high)) atomic_max(first.high, position);
    });
  }
};

template <class Key>
struct Combine {
  States to;
  SlotList targets;
  States from;
  SlotList origins;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t index = task / to.columns;
    const int64_t column = task % to.columns;
    const int64_t cell = targets.of(index) * to.columns + column;
    const int64_t origin = origins.of(index) * to.columns + column;
    if (column == 0) to.met_missing[targets.of(index)] |= from.met_missing[origins.of(index)];
    Ends<Key>& own = to.ends<Key>(cell);
    const Ends<Key> other = from.ends<Key>(origin);
    if (to.positions != nullptr) {
      const auto better = [](Key key, uint64_t position, Key other_key, uint64_t other_position) {
        return key == other_key  ? std::max(position, other_position)
               : key > other_key ? position
                                 : other_position;
      };
      Ends<uint64_t>& first = to.positions[cell];
      first = {better(own.low, first.low, other.low, from.positions[origin].low),
               better(own.high, first.high, other.high, from.positions[origin].high)};
    }
    own = {std::max(own.low, other.low), std::max(own.high, other.high)};
    if (to.counts != nullptr) to.counts[cell] += from.counts[origin];
    if (to.limbs != nullptr) add_and_carry(to.sum(cell), to.digits, from.sum(origin), from.digits);
  }
};

struct CountUp {
  Span<uint32_t> numbers;

  RANKWISE_PORTABLE void operator()(int64_t index) const { numbers[index] = static_cast<uint32_t>(index); }
};

struct Carry {
  States table;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    add_and_carry(table.sum(cell), table.digits, nullptr, {});
  }
};

struct GatherKey {
  SlotKeys keys;
  SlotList slots;
  Span<uint64_t> gathered;

  RANKWISE_PORTABLE void operator()(int64_t index) const { gathered[index] = keys.of(slots.of(index)); }
};

template <class Storage>
struct Finish {
  using Key = KeyOf<Storage>;

  States table;
  SlotList slots;
  Statistics out;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const int64_t columns = table.columns;
    const int64_t cell =
        columns == 1 ? slots.of(index) : slots.of(index / columns) * columns + index % columns;
    const Ends<Key> ends = table.ends<Key>(cell);
    const Storage min = table.format.bits<Storage>(~ends.low);
    const Storage max = ends.is_empty() ? min : table.format.bits<Storage>(ends.high);
    if (out.count != nullptr) out.count[index] = table.counts[cell];
    if (out.min != nullptr) reinterpret_cast<Storage*>(out.min)[index] = min;
    if (out.max != nullptr) reinterpret_cast<Storage*>(out.max)[index] = max;
    if (out.argmin != nullptr) out.argmin[index] = static_cast<int64_t>(~table.positions[cell].low);
    if (out.argmax != nullptr) out.argmax[index] = static_cast<int64_t>(~table.positions[cell].high);
    if (out.sum != nullptr || out.mean != nullptr)
      finish_sum(index, cell, table.format.number(min), table.format.number(max));
  }

  RANKWISE_PORTABLE void finish_sum(int64_t index, int64_t cell, double min, double max) const {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    const bool has_both = min == -infinity && max == infinity;
    const double sum = has_both           ? nan
                       : min == -infinity ? min
                       : max == infinity  ? max
                                          : rounded_sum(table.sum(cell), table.digits);
    if (out.mean != nullptr) {
      const int64_t count = table.counts[cell];
      out.mean[index] = count == 0 || has_both ? nan : sum / static_cast<double>(count);
    }
    if (out.sum == nullptr) return;
    if (table.format.type.kind == ElementType::Kind::real) {
      reinterpret_cast<double*>(out.sum)[index] = sum;
    } else {
      const int128 exact = integer_sum(table.sum(cell), table.digits);
      reinterpret_cast<int64_t*>(out.sum)[index] = static_cast<int64_t>(exact);
      if (exact != static_cast<int64_t>(exact)) atomic_max(*out.overflow, ~static_cast<uint64_t>(index));
    }
  }
};

}  // namespace

void find_positions(Stream& stream, const Rows& rows, const States& table, Span<Ends<uint64_t>> bounds) {
  if (table.positions == nullptr) return;
  const int64_t columns = rows.values.count();
  // Bounds repay their pass over the table only if it is the smaller one.
  const bool has_bounds = table.slots < rows.values.rows;
  const Ends<uint64_t> start = has_bounds ? Ends<uint64_t>{} : Ends<uint64_t>{last_key<uint64_t>, 0};
  stream.upload(bounds, &start);
  StorageTypes::visit(table.format.storage_type(), [&]<class Storage>(Storage) {
    if (has_bounds)
      for_each_index(stream, table.slots * columns,
                     FindBounds<KeyOf<Storage>>{table, rows.first_column, columns, bounds.address()});
    const int64_t stride = round_up(ceil_div(rows.layer_size(), FindPosition<Storage>::at_once), 32);
    for_each_index(stream, rows.values.outer * stride,
                   FindPosition<Storage>{rows, table, bounds.address(), stride});
  });
}

void count_up(Stream& stream, Span<uint32_t> numbers) {
  for_each_index(stream, numbers.size(), CountUp{numbers});
}

void combine(Stream& stream, const States& to, SlotList targets, const States& from, SlotList origins,
             int64_t count) {
  KeyTypes::visit(to.format.key_type(), [&]<class Key>(Key) {
    for_each_index(stream, count * to.columns, Combine<Key>{to, targets, from, origins});
  });
}

void carry(Stream& stream, const States& table) {
  if (table.limbs != nullptr) for_each_index(stream, table.slots * table.columns, Carry{table});
}

void gather_slot_keys(Stream& stream, SlotKeys keys, SlotList slots, Span<uint64_t> gathered) {
  for_each_index(stream, gathered.size(), GatherKey{keys, slots, gathered});
}

void finish(Stream& stream, const States& table, SlotList slots, int64_t count,
            const Statistics& statistics) {
  StorageTypes::visit(table.format.storage_type(), [&]<class Storage>(Storage) {
    for_each_index(stream, count * table.columns, Finish<Storage>{table, slots, statistics});
  });
}

}  // namespace rankwise::group
