// A small table is copied for each thread, and the copies added up. A large one is shared, and updated with
// atomics, where threads seldom meet.
#include "kernels/group/accumulate.hpp"

#include "build_info.hpp"
#include "kernels/group/passes.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise::group {
namespace {

constexpr int64_t task_elements = 1 << 15;
constexpr int64_t most_private_bytes = 4 << 20;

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

/// The arguments are copies, which stores to the table cannot alias.
template <class Storage, bool is_private>
void take_elements(const Rows rows, const States table, int64_t outer, Range elements) {
  using Key = KeyOf<Storage>;
  const Storage* const values = rows.layer<Storage>(outer);
  for (int64_t index = elements.begin; index < elements.end; ++index) {
    rows.place(outer, index, table, [&](int64_t slot, int64_t cell, int64_t /*row*/) {
      const Key key = table.format.key(values[index]);
      if (table.format.is_missing(key)) return table.note_missing(slot);
      Ends<Key>& ends = table.ends<Key>(cell);
      if constexpr (is_private) {
        ends = {std::max<Key>(ends.low, ~key), std::max(ends.high, key)};
        const auto add = [](int64_t& word, int64_t amount) { word += amount; };
        table.tally(cell, values[index], add);
        if (table.square_limbs != nullptr) table.tally_square(cell, values[index], add);
      } else {
        table.raise<Key>(cell, {atomic_peek(ends.low), atomic_peek(ends.high)}, {~key, key});
        table.tally(cell, values[index], [](int64_t& word, int64_t amount) { atomic_add(word, amount); });
      }
    });
  }
}

/// Shares the work among the threads that call it.
template <class Storage, bool is_private>
void take_all(const Rows& rows, const States& table) {
#pragma omp for collapse(2)
  for (int64_t outer = 0; outer < rows.values.outer; ++outer) {
    for (int64_t first = 0; first < rows.layer_size(); first += task_elements)
      take_elements<Storage, is_private>(rows, table, outer,
                                         {first, std::min(first + task_elements, rows.layer_size())});
  }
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
  const int64_t cells = table.slots * table.columns;
  const int64_t elements = rows.values.outer * rows.layer_size();
  const bool is_private = cells * (3 + table.digits.count) * int64_t{sizeof(int64_t)} <= most_private_bytes &&
                          cells * stream.threads() <= elements;
  StorageTypes::visit(table.format.storage_type(), [&]<class Storage>(Storage) {
#pragma omp parallel num_threads(stream.threads()) if (elements > task_elements)
    if (is_private) {
      PrivateTable<KeyOf<Storage>> own(table);
      take_all<Storage, true>(rows, own.states());
#pragma omp critical
      own.add_to_shared();
    } else {
      take_all<Storage, false>(rows, table);
    }
  });
  if (!is_private) add_squares(stream, rows, table);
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
