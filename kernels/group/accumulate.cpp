// No two threads of a CPU write to one cell. They share the columns of a wide table, each take a copy of a
// small one, and share the slots of a large one.
#include "kernels/group/accumulate.hpp"

#include <omp.h>

#include <utility>

#include "build_info.hpp"
#include "kernels/group/passes.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise::group {
namespace {

constexpr int64_t task_elements = 1 << 15;
constexpr int64_t most_private_bytes = 1 << 20;
constexpr int64_t least_columns_of_a_thread = 64;

/// One thread's table, without positions.
template <class Key>
class PrivateTable {
 public:
  explicit PrivateTable(const States& shared)
      : shared_(shared),
        ends_(shared.slots * shared.columns),
        counts_(shared.counts != nullptr ? ends_.size() : 0),
        limbs_(ends_.size() * shared.digits.count),
        squares_(shared.square_limbs != nullptr ? ends_.size() * shared.digits.of_squares().count : 0) {}

  States states() {
    States own = shared_;
    own.extremes = reinterpret_cast<std::byte*>(ends_.data());
    own.positions = nullptr;
    own.counts = counts_.empty() ? nullptr : counts_.data();
    own.limbs = limbs_.empty() ? nullptr : limbs_.data();
    own.square_limbs = squares_.empty() ? nullptr : squares_.data();
    return own;
  }

  /// One thread at a time.
  void add_to_shared() const {
    for (int64_t cell = 0; cell < std::ssize(ends_); ++cell)
      shared_.raise(cell, shared_.ends<Key>(cell), ends_[cell]);
    for (size_t cell = 0; cell < counts_.size(); ++cell) shared_.counts[cell] += counts_[cell];
    for (size_t limb = 0; limb < limbs_.size(); ++limb) shared_.limbs[limb] += limbs_[limb];
    for (size_t limb = 0; limb < squares_.size(); ++limb) shared_.square_limbs[limb] += squares_[limb];
  }

 private:
  States shared_;
  std::vector<Ends<Key>> ends_;
  std::vector<int64_t> counts_;
  std::vector<int64_t> limbs_;
  std::vector<int64_t> squares_;
};

/// The counts and sums of values that are not missing. A short loop for each array keeps many of its loads
/// under way.
template <class Storage>
void tally(const States table, const int64_t* __restrict cells, const Storage* __restrict values,
           int64_t count) {
  for (int64_t index = 0; index < count && table.counts != nullptr; ++index) ++table.counts[cells[index]];
  const auto add_terms = [&](ElementType::Kind kind, int digits) __attribute__((always_inline)) {
    for (int64_t index = 0; index < count; ++index) {
      // Signs and digits that are 0 come at random, and must not be branches.
      const Term term = Term::of(values[index], kind);
      int64_t* const limbs =
          table.sum(cells[index]) + (term.first_limb(table.digits) & -int{term.magnitude != 0});
      const int64_t sign = 1 - 2 * int64_t{term.is_negative};
      for (int digit = 0; digit < digits; ++digit) limbs[digit] += sign * term.digit(digit);
    }
  };
  if (table.limbs == nullptr) return;
  if (!table.format.type.is_integer())
    add_terms(ElementType::Kind::real, digits_per_term<Storage>);
  else if (table.format.type.kind == ElementType::Kind::signed_integer)
    add_terms(ElementType::Kind::signed_integer, digits_per_term<Storage> - 1);
  else
    add_terms(ElementType::Kind::unsigned_integer, digits_per_term<Storage> - 1);
  for (int64_t index = 0; index < count && table.square_limbs != nullptr; ++index) {
    const Square square = Square::of(Term::of(values[index], table.format.type.kind), table.digits);
    int64_t* const limbs = table.squares(cells[index]) + (square.first_limb & -int{square.magnitude != 0});
    for (int digit = 0; digit < Square::digits_of<Storage>; ++digit) limbs[digit] += square.digit(digit);
  }
}

/// For cells that no other thread writes to. It holds copies, which stores to the table cannot alias.
template <class Storage, bool is_plain>
struct Taker {
  using Key = KeyOf<Storage>;

  /// What is still to be tallied.
  struct Pending {
    static constexpr int64_t most = 256;
    std::array<int64_t, most> cells;
    std::array<Storage, most> values;
  };

  Rows rows;
  States table;
  Pending* pending;
  int64_t pending_count = 0;

  [[gnu::always_inline]] void take(int64_t slot, int64_t cell, Storage bits) {
    const Key key = table.format.key(bits);
    if (table.format.is_missing(key)) [[unlikely]]
      return table.note_missing(slot);
    Ends<Key>& ends = table.ends<Key>(cell);
    if (!is_plain && table.positions != nullptr) {
      table.raise<Key>(cell, ends, {~key, key});
    } else {
      const Ends<Key> held = ends;
      if (static_cast<Key>(~key) > held.low || key > held.high)
        ends = {std::max<Key>(held.low, ~key), std::max(held.high, key)};
    }
    if constexpr (is_plain) {
      if (table.counts != nullptr) ++table.counts[cell];
    } else {
      pending->cells[pending_count] = cell;
      pending->values[pending_count] = bits;
      if (++pending_count == Pending::most) flush();
    }
  }

  [[gnu::always_inline]] void flush() {
    tally(table, pending->cells.data(), pending->values.data(), std::exchange(pending_count, 0));
  }

  /// `within` counts the columns of a layer.
  [[gnu::always_inline]] void take_row(int64_t outer, int64_t row, Range within) {
    const int64_t slot = rows.slots.of(row);
    if (slot >= table.slots) return;
    const Storage* const values = rows.layer<Storage>(outer) + row * rows.values.inner;
    const int64_t first = slot * table.columns + rows.first_column + outer * rows.values.inner;
    for (int64_t column = within.begin; column < within.end; ++column)
      take(slot, first + column, values[column]);
  }

  static void take_box(Taker own, Range some_rows, Range columns) {
    const int64_t inner = own.rows.values.inner;
    for (int64_t outer = columns.begin / inner; outer * inner < columns.end; ++outer) {
      const Range within = columns.shifted(-outer * inner).within({0, inner});
      for (int64_t row = some_rows.begin; row < some_rows.end && inner == 1; ++row)
        own.take_row(outer, row, {0, 1});
      for (int64_t row = some_rows.begin; row < some_rows.end && inner > 1; ++row)
        own.take_row(outer, row, within);
    }
    own.flush();
  }

  /// Looks at all rows, for those whose slots fall to `thread`.
  static void take_own_slots(Taker own, uint64_t thread, uint64_t threads) {
    constexpr int64_t rows_at_once = 4096;
    constexpr int64_t ahead = 12;
    const States& table = own.table;
    std::array<int64_t, rows_at_once> listed{};
    for (int64_t first = 0; first < own.rows.values.rows; first += rows_at_once) {
      int64_t count = 0;
      for (int64_t row = first; row < std::min(first + rows_at_once, own.rows.values.rows); ++row) {
        const uint32_t slot = own.rows.slots.of(row);
        const uint32_t hash = slot / 64 * 0x9E3779B9;  // Neighbours share a line of the cache.
        listed[count] = row;
        count += static_cast<int>(hash * threads >> 32 == thread) & static_cast<int>(slot < table.slots);
      }
      for (int64_t index = 0; index < count; ++index) {
        table.look_ahead(own.rows.slots.of(listed[std::min(index + ahead, count - 1)]));
        for (int64_t outer = 0; outer < own.rows.values.outer; ++outer)
          own.take_row(outer, listed[index], {0, own.rows.values.inner});
      }
    }
    own.flush();
  }
};

/// Each thread of a team calls it.
template <class Storage, bool is_plain>
void take_share(const Rows& rows, const States& table) {
  using Own = Taker<Storage, is_plain>;
  const int64_t thread = omp_get_thread_num();
  const int64_t threads = omp_get_num_threads();
  const auto share_of = [&](int64_t all) {
    return Range{all * thread / threads, all * (thread + 1) / threads};
  };
  typename Own::Pending pending{};
  const int64_t columns = rows.values.count();
  const int64_t cells = table.slots * table.columns;
  if (columns >= threads * least_columns_of_a_thread)
    return Own::take_box({rows, table, &pending}, {0, rows.values.rows}, share_of(columns));
  if (cells * (3 + table.digits.count) * int64_t{sizeof(int64_t)} > most_private_bytes ||
      cells * threads > columns * rows.values.rows)
    return Own::take_own_slots({rows, table, &pending}, thread, threads);
  PrivateTable<KeyOf<Storage>> own(table);
  Own::take_box({rows, own.states(), &pending}, share_of(rows.values.rows), {0, columns});
#pragma omp critical
  own.add_to_shared();
}

}  // namespace

bool is_small_table(const Stream& stream, TableShape shape) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::is_small_table(stream, shape);
  }
  return false;
}

int64_t useful_scratch_bytes(const Stream& stream, const Rows& rows, const States& table) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::useful_scratch_bytes(stream, rows, table);
  }
  return 0;
}

void accumulate(Stream& stream, const Rows& rows, const States& table, Bytes scratch,
                Span<Ends<uint64_t>> bounds) {
  if (rows.values.bytes() == 0 || table.slots == 0) return;
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) {
      gpu::accumulate(stream, rows, table, scratch, bounds);
      return add_squares(stream, rows, table);
    }
  }
  const bool is_plain = table.limbs == nullptr && table.positions == nullptr;
  StorageTypes::visit(table.format.storage_type(), [&]<class Storage>(Storage) {
#pragma omp parallel num_threads(stream.threads()) if (rows.values.count() * rows.values.rows > task_elements)
    is_plain ? take_share<Storage, true>(rows, table) : take_share<Storage, false>(rows, table);
  });
  find_positions(stream, rows, table, bounds);
}

void list_slots(Stream& stream, const States& table, Span<int64_t> slots, Span<int64_t> count,
                Bytes scratch) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::list_slots(stream, table, slots, count, scratch);
  }
  int64_t listed = 0;
  for (int64_t slot = 0; slot < table.slots; ++slot) {
    if (table.has_rows(slot)) slots[listed++] = slot;
  }
  count[0] = listed;
}

}  // namespace rankwise::group
