#include "kernels/group/passes.hpp"

#include "kernels/primitives/missing.hpp"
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

/// A task adds up its squares for as long as they go to the same limbs, which spares a lone group most
/// atomics.
template <class Storage>
struct AddSquares {
  static constexpr int at_once = 32;
  static constexpr int neighbours = 32;  ///< So many tasks read elements that lie side by side.

  Rows rows;
  States table;
  int64_t tasks_per_layer;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t outer = task / tasks_per_layer;
    const int64_t own = task - outer * tasks_per_layer;
    const int64_t first = own / neighbours * neighbours * at_once + own % neighbours;
    const int64_t end = std::min(first + int64_t{neighbours} * at_once, rows.layer_size());
    int64_t* limbs = nullptr;
    int64_t held[Square::digits] = {};
    const auto flush = [&] {
      for (int index = 0; index < Square::digits; ++index) {
        if (held[index] != 0) atomic_add(limbs[index], held[index]);
        held[index] = 0;
      }
    };
    for (int64_t element = first; element < end; element += neighbours) {
      const Storage bits = rows.layer<Storage>(outer)[element];
      const Square square = Square::of(Term::of(bits, table.format.type.kind), table.digits);
      if (square.magnitude == 0 || table.format.is_missing(table.format.key(bits))) continue;
      rows.place(outer, element, table, [&](int64_t /*slot*/, int64_t cell, int64_t /*row*/) {
        int64_t* const next = table.squares(cell) + square.first_limb;
        if (next != limbs) flush();
        limbs = next;
        for (int index = 0; index < Square::digits; ++index) held[index] += square.digit(index);
      });
    }
    flush();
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
    if (to.square_limbs != nullptr)
      add_and_carry(to.squares(cell), to.digits.of_squares(), from.squares(origin), from.digits.of_squares());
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
    if (table.square_limbs != nullptr)
      add_and_carry(table.squares(cell), table.digits.of_squares(), nullptr, {});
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
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr double nan = std::numeric_limits<double>::quiet_NaN();

  States table;
  SlotList slots;
  int64_t slot_count;
  Statistics out;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    constexpr int64_t ahead = 8;
    const int64_t columns = table.columns;
    if (columns == 1 && index + ahead < slot_count) table.look_ahead(slots.of(index + ahead));
    const int64_t cell =
        columns == 1 ? slots.of(index) : slots.of(index / columns) * columns + index % columns;
    const bool is_short = out.min_count > 0 && table.counts[cell] < out.min_count;
    const Ends<Key> ends = is_short ? Ends<Key>{} : table.ends<Key>(cell);
    const Storage min = table.format.bits<Storage>(~ends.low);
    const Storage max = ends.is_empty() ? min : table.format.bits<Storage>(ends.high);
    if (out.count != nullptr) out.count[index] = table.counts[cell];
    if (out.min != nullptr) reinterpret_cast<Storage*>(out.min)[index] = min;
    if (out.max != nullptr) reinterpret_cast<Storage*>(out.max)[index] = max;
    if (out.argmin != nullptr)
      out.argmin[index] = is_short ? -1 : static_cast<int64_t>(~table.positions[cell].low);
    if (out.argmax != nullptr)
      out.argmax[index] = is_short ? -1 : static_cast<int64_t>(~table.positions[cell].high);
    if (table.limbs == nullptr) return;
    const double lowest = table.format.number(min);
    const double highest = table.format.number(max);
    if (out.sum != nullptr || out.mean != nullptr) finish_sum(index, cell, lowest, highest, is_short);
    if (out.variance != nullptr || out.deviation != nullptr)
      finish_spread(index, cell, is_short || lowest == -infinity || highest == infinity);
  }

  RANKWISE_PORTABLE void finish_sum(int64_t index, int64_t cell, double min, double max,
                                    bool is_short) const {
    const bool is_unknown = is_short || (min == -infinity && max == infinity);
    const double sum = is_unknown         ? nan
                       : min == -infinity ? min
                       : max == infinity  ? max
                                          : rounded_sum(table.sum(cell), table.digits);
    if (out.mean != nullptr) {
      const int64_t count = table.counts[cell];
      out.mean[index] = count == 0 || is_unknown ? nan : sum / static_cast<double>(count);
    }
    if (out.sum == nullptr) return;
    if (table.format.type.kind == ElementType::Kind::real) {
      reinterpret_cast<double*>(out.sum)[index] = sum;
      return;
    }
    const int128 exact = is_short ? missing_value<int64_t>() : integer_sum(table.sum(cell), table.digits);
    reinterpret_cast<int64_t*>(out.sum)[index] = static_cast<int64_t>(exact);
    const bool looks_missing = out.min_count > 0 && !is_short && exact == missing_value<int64_t>();
    if (exact != static_cast<int64_t>(exact) || looks_missing)
      atomic_max(*out.overflow, ~static_cast<uint64_t>(index));
  }

  RANKWISE_PORTABLE void finish_spread(int64_t index, int64_t cell, bool is_unknown) const {
    Spread spread{nan, nan};
    if (!is_unknown && table.counts[cell] > out.ddof) {
      Carry{table}(cell);
      spread = spread_of(table.sum(cell), table.squares(cell), table.digits, table.counts[cell], out.ddof);
    }
    if (out.variance != nullptr) out.variance[index] = spread.variance;
    if (out.deviation != nullptr) out.deviation[index] = spread.deviation;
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

void add_squares(Stream& stream, const Rows& rows, const States& table) {
  if (table.square_limbs == nullptr) return;
  StorageTypes::visit(table.format.storage_type(), [&]<class Storage>(Storage) {
    using Task = AddSquares<Storage>;
    const int64_t tasks = ceil_div(rows.layer_size(), Task::neighbours * Task::at_once) * Task::neighbours;
    for_each_index(stream, rows.values.outer * tasks, Task{rows, table, tasks});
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
    for_each_index(stream, count * table.columns, Finish<Storage>{table, slots, count, statistics});
  });
}

}  // namespace rankwise::group
