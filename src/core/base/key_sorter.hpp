// Sorting on the host by integer keys.
#pragma once

#include <span>
#include <tuple>

#include "kernels/primitives/sort.hpp"
#include "src/core/base/large_vector.hpp"

namespace rankwise {

/// Its memory serves one list after another.
class KeySorter {
 public:
  /// Good until the next sort.
  struct Sorted {
    std::span<const uint64_t> keys;
    std::span<const int64_t> items;
  };

  /// `entry(index)` is a key of at most `bits` bits, and its item.
  template <class Entry>
  Sorted sort(int64_t count, int bits, const Entry& entry) {
    if (4 * count > std::ssize(memory_)) memory_ = large_vector<int64_t>(4 * count + count / 8);
    const auto block = [&](int64_t index, ElementType type) {
      const Bytes bytes(reinterpret_cast<std::byte*>(memory_.data() + index * count), count * type.bytes);
      return Block(bytes, type, 1, count);
    };
    BlockPair keys{block(0, type_of<uint64_t>), block(1, type_of<uint64_t>)};
    BlockPair items{block(2, type_of<int64_t>), block(3, type_of<int64_t>)};
    const auto front = [&] {
      return std::pair(std::span(keys[0].as<uint64_t>().address(), count),
                       std::span(items[0].as<int64_t>().address(), count));
    };
    const auto [new_keys, new_items] = front();
    for (int64_t index = 0; index < count; ++index)
      std::tie(new_keys[index], new_items[index]) = entry(index);
    sort_rows(*stream_, keys, items, bits, {});
    return {front().first, front().second};
  }

 private:
  std::unique_ptr<Stream> stream_ = make_cpu_stream(1);
  std::vector<int64_t> memory_;
};

}  // namespace rankwise
