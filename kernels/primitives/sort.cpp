#include "kernels/primitives/sort.hpp"

#include <utility>

#include "build_info.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise {
namespace {

constexpr int digit_bits = 8;
constexpr int64_t digits = 1 << digit_bits;
constexpr int64_t longest_for_insertion = 48;
constexpr int64_t shortest_for_threads = 1 << 16;

/// `indices` may be null.
template <class Key>
struct Row {
  Key* keys;
  int64_t* indices;

  void put(int64_t at, const Row& from, int64_t index) const {
    keys[at] = from.keys[index];
    if (indices != nullptr) indices[at] = from.indices[index];
  }
};

template <class Key>
void insertion_sort(Row<Key> row, Row<Key> spare, int64_t length, int bits) {
  const Key mask = bits == 0 ? 0 : ~Key{0} >> (8 * sizeof(Key) - bits);
  for (int64_t next = 1; next < length; ++next) {
    spare.put(0, row, next);
    int64_t at = next;
    for (; at > 0 && (row.keys[at - 1] & mask) > (spare.keys[0] & mask); --at) row.put(at, row, at - 1);
    row.put(at, spare, 0);
  }
}

/// Lowest digit first. Each thread counts and then moves its own part of the row.
template <class Key>
void radix_sort(Row<Key> row, Row<Key> spare, int64_t length, int bits, int threads) {
  const std::vector<Range> parts = Range{0, length}.pieces(ceil_div(length, threads));
  const auto for_each_part = [&](auto body) {
    if (threads == 1) return body(0);
#pragma omp parallel for num_threads(threads)
    for (size_t part = 0; part < parts.size(); ++part) body(part);
  };
  std::vector<std::array<int64_t, digits>> places(parts.size());
  Row<Key> from = row;
  Row<Key> to = spare;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit_at = [keys = from.keys, shift](int64_t index) {
      return keys[index] >> shift & (digits - 1);
    };
    for_each_part([&](size_t part) {
      std::array<int64_t, digits> counts{};
      for (int64_t index = parts[part].begin; index < parts[part].end; ++index) ++counts[digit_at(index)];
      places[part] = counts;
    });
    bool all_alike = false;
    for (int64_t digit = 0, total = 0; digit < digits; ++digit) {
      const int64_t before = total;
      for (auto& counts : places) total += std::exchange(counts[digit], total);
      all_alike = all_alike || total - before == length;
    }
    if (all_alike) continue;
    for_each_part([&](size_t part) {
      std::array<int64_t, digits> next = places[part];
      const Range own = parts[part];
      for (int64_t index = own.begin; index < own.end; ++index) to.put(next[digit_at(index)]++, from, index);
    });
    std::swap(from, to);
  }
  if (from.keys == row.keys) return;
  for_each_part([&](size_t part) {
    for (int64_t index = parts[part].begin; index < parts[part].end; ++index) row.put(index, from, index);
  });
}

template <class Key>
void sort_each(int threads, const BlockPair& keys, const BlockPair& indices, int bits) {
  const int64_t rows = keys[0].rows();
  const int64_t length = keys[0].columns();
  const auto row_of = [&](int side, int64_t row) {
    return Row<Key>{&keys[side].as<Key>()(row, 0),
                    indices[0].rows() == 0 ? nullptr : &indices[side].as<int64_t>()(row, 0)};
  };
  if (rows < threads && length >= shortest_for_threads) {
    for (int64_t row = 0; row < rows; ++row)
      radix_sort(row_of(0, row), row_of(1, row), length, bits, threads);
    return;
  }
#pragma omp parallel for num_threads(threads)
  for (int64_t row = 0; row < rows; ++row) {
    if (length <= longest_for_insertion) {
      insertion_sort(row_of(0, row), row_of(1, row), length, bits);
    } else {
      radix_sort(row_of(0, row), row_of(1, row), length, bits, 1);
    }
  }
}

}  // namespace

void sort_rows(Stream& stream, BlockPair& keys, BlockPair& indices, int bits, Bytes scratch) {
  if (keys[0].bytes().size() == 0) return;
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::sort_rows(stream, keys, indices, bits, scratch);
  }
  KeyTypes::visit(keys[0].type(),
                  [&]<class Key>(Key) { sort_each<Key>(stream.threads(), keys, indices, bits); });
}

}  // namespace rankwise
