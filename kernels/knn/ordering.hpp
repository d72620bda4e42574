// Items in the order of their keys.
#pragma once

#include "kernels/primitives/sort.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::knn {

/// The keys may be filled anew and sorted again.
class Ordering {
 public:
  /// A key and an index, twice, and a byte of scratch.
  static constexpr int64_t bytes_per_item = 25;

  Ordering(Device& device, int64_t size)
      : stream_(device.stream()),
        memory_{
            BlockBuffer(device, type_of<uint32_t>, 1, size), BlockBuffer(device, type_of<uint32_t>, 1, size),
            BlockBuffer(device, type_of<int64_t>, 1, size), BlockBuffer(device, type_of<int64_t>, 1, size)},
        scratch_(device, sort_scratch_bytes(size)),
        keys_{memory_[0].block(), memory_[1].block()},
        items_{memory_[2].block(), memory_[3].block()} {}

  int64_t size() const { return keys_[0].columns(); }
  uint32_t* keys() const { return keys_[0].as<uint32_t>().address(); }
  int64_t* items() const { return items_[0].as<int64_t>().address(); }
  void sort(int bits) { sort_rows(stream_, keys_, items_, bits, scratch_.span()); }

 private:
  Stream& stream_;
  std::array<BlockBuffer, 4> memory_;
  Buffer<std::byte> scratch_;
  BlockPair keys_;
  BlockPair items_;
};

}  // namespace rankwise::knn
