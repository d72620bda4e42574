// Rows are sorted by a hash, which leaves equal ones in a run and in order.
#include "kernels/knn/copies.hpp"

#include "kernels/knn/ordering.hpp"
#include "kernels/primitives/order_key.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::knn {
namespace {

struct HashRow {
  Points rows;
  uint32_t* hashes;
  int64_t* order;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    uint64_t hash = 0;
    rows.with_row(row, [&](const auto* coordinates) {
      for (int64_t axis = 0; axis < rows.width; ++axis) {
        hash = (hash ^ static_cast<uint64_t>(order_key<double>(coordinates[axis]))) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 32;
      }
    });
    hashes[row] = static_cast<uint32_t>(hash);
    order[row] = row;
  }
};

struct Runs {
  const uint32_t* hashes;
  const int64_t* order;
  uint8_t* is_mixed;  ///< At the start of a run whose rows are not all equal.

  constexpr int64_t start_of(int64_t position) const {
    int64_t start = 0;
    for (int64_t most = position; start < most;) {
      if (const int64_t middle = (start + most) / 2; hashes[middle] < hashes[position]) {
        start = middle + 1;
      } else {
        most = middle;
      }
    }
    return start;
  }
};

struct CompareWithLast {
  Points rows;
  Runs runs;

  RANKWISE_PORTABLE void operator()(int64_t position) const {
    if (position == 0 || runs.hashes[position] != runs.hashes[position - 1]) return;
    const int64_t row = runs.order[position];
    const int64_t to_last = (runs.order[position - 1] - row) * rows.width;
    const bool is_equal = rows.with_row(row, [&](const auto* coordinates) {
      int64_t equal = 0;
      for (int64_t axis = 0; axis < rows.width; ++axis)
        equal += coordinates[axis] == coordinates[to_last + axis] ? 1 : 0;
      return equal == rows.width;
    });
    if (!is_equal) runs.is_mixed[runs.start_of(position)] = 1;
  }
};

struct MarkSurplus {
  Runs runs;
  int64_t k;
  uint8_t* is_surplus;

  RANKWISE_PORTABLE void operator()(int64_t position) const {
    const bool follows_k = position >= k && runs.hashes[position - k] == runs.hashes[position];
    is_surplus[runs.order[position]] = follows_k && runs.is_mixed[runs.start_of(position)] == 0 ? 1 : 0;
  }
};

}  // namespace

void mark_surplus_rows(Device& device, Points rows, int64_t k, Span<uint8_t> is_surplus, int64_t workspace) {
  Stream& stream = device.stream();
  // Among more rows, too many would share a hash.
  const int64_t most =
      std::min<int64_t>((workspace - sort_scratch_bytes(0)) / (Ordering::bytes_per_item + 1), 1 << 24);
  for (const Range part : Range{0, rows.rows}.even_pieces(most)) {
    Ordering order(device, part.size());
    const Buffer<uint8_t> is_mixed(device, part.size());
    stream.zero(is_mixed.span().as<std::byte>());
    for_each_index(stream, part.size(), HashRow{rows.slice(part), order.keys(), order.items()});
    order.sort(32);
    const Runs runs{order.keys(), order.items(), is_mixed.span().address()};
    for_each_index(stream, part.size(), CompareWithLast{rows.slice(part), runs});
    for_each_index(stream, part.size(), MarkSurplus{runs, k, is_surplus.slice(part).address()});
  }
}

}  // namespace rankwise::knn
