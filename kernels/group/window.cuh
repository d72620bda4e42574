// A block's copy of some cells of the table, in shared memory.
#pragma once

#include <bit>

#include "kernels/group/states.hpp"
#include "kernels/runtime/shared_memory.cuh"

namespace rankwise::group::gpu {

inline bool has_tallies(const States& table) { return table.counts != nullptr || table.limbs != nullptr; }

inline int64_t window_cell_bytes(TableShape shape) {
  return sizeof(uint32_t) * ((shape.values.bytes == 8 ? 4 : 2) + (shape.has_counts ? 1 : 0) + shape.limbs);
}

inline int64_t most_window_cells(TableShape shape) {
  return gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) / window_cell_bytes(shape);
}

/// Two to the power of this many lanes get their own copy of each cell. Extremes are seldom written.
inline int window_copy_bits(const States& table, int64_t cells) {
  // Copies beyond this size only cost time to clear and to add up.
  constexpr int64_t most_copied_cells = 4096;
  constexpr int64_t most_copies = 32;
  const int64_t copies =
      has_tallies(table) ? std::min(most_copied_cells, most_window_cells(table.shape())) / cells : 1;
  return std::bit_width(static_cast<uint64_t>(std::clamp<int64_t>(copies, 1, most_copies))) - 1;
}

/// Shared memory adds only 32 bits at a time, so a sum is here one integer of as many words as the table has
/// limbs. Whoever makes a word overflow carries into the next.
template <class Key>
class Window {
 public:
  __device__ Window(void* memory, int size, const States& table)
      : table_(table),
        size_(size),
        ends_(static_cast<Ends<Key>*>(memory)),
        counts_(reinterpret_cast<uint32_t*>(ends_ + size)),
        words_(counts_ + (table.counts != nullptr ? size : 0)),
        lowest_exponent_(table.digits.first * digit_bits),
        exponent_range_((table.digits.count - 1) * digit_bits - magnitude_bits(table.format.type)) {
    for (int index = threadIdx.x; index < size; index += blockDim.x) ends_[index] = {};
    for (uint32_t* word = counts_ + threadIdx.x; word < words_ + size * table.digits.count;
         word += blockDim.x)
      *word = 0;
  }

  /// Other threads may be raising them.
  __device__ Ends<Key> ends(int index) const {
    const auto load = [](const void* word) {
      uint64_t bits = 0;
      asm volatile("ld.relaxed.cta.shared.b64 %0, [%1];"
                   : "=l"(bits)
                   : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(word))));
      return bits;
    };
    const uint64_t first = load(&ends_[index]);
    return {static_cast<Key>(first),
            static_cast<Key>(sizeof(Key) == 8 ? load(&ends_[index].high) : first >> 32)};
  }

  __device__ void raise(int index, Ends<Key> held, Key key) const {
    if (~key > held.low) atomic_max(ends_[index].low, ~key);
    if (key > held.high) atomic_max(ends_[index].high, key);
  }

  __device__ void count(int index) const { atomicAdd(&counts_[index], 1); }

  /// False if the table lacks the digits.
  template <class Storage>
  __device__ bool add(int index, Storage bits) const {
    const Term term = Term::of(bits, table_.format.type.kind);
    if (term.magnitude == 0) return true;
    if (static_cast<uint32_t>(term.exponent - lowest_exponent_) > exponent_range_) return false;
    const int first = term.first_limb(table_.digits);
    uint32_t* word = &words_[first * size_ + index];
    // Adds the low 32 bits of `amount`, and returns what is left for the next word.
    const auto add_to_word = [&](int64_t amount) {
      const int64_t rest = amount + atomicAdd(word, static_cast<uint32_t>(amount));
      word += size_;
      return rest >> digit_bits;
    };
    const auto with_sign = [&](uint64_t size) {
      return static_cast<int64_t>(term.is_negative ? 0 - size : size);
    };

    // One digit is added on its own where the whole term would not fit.
    constexpr int lone_digits = digits_per_term<Storage> - 2;
    int64_t carry = lone_digits > 0 ? add_to_word(with_sign(term.digit(0))) : 0;
    carry = add_to_word(carry + with_sign(lone_digits > 0 ? term.magnitude >> (digit_bits - term.shift())
                                                          : term.magnitude << term.shift()));
#pragma unroll 1
    for (int limb = first + lone_digits + 1; carry != 0 && limb < table_.digits.count; ++limb)
      carry = add_to_word(carry);
    return true;
  }

  /// Moves what the window holds to the table, where it is the cell `cell_of(index)`. The block is in step.
  template <class CellOf>
  __device__ void flush(CellOf cell_of) const {
    // Asked for all at once, the extremes then wait in L1 for the loop below.
    for (int index = threadIdx.x; index < size_; index += blockDim.x) {
      if (!ends_[index].is_empty()) asm("prefetch.global.L1 [%0];" ::"l"(&table_.ends<Key>(cell_of(index))));
    }
    for (int index = threadIdx.x; index < size_; index += blockDim.x) {
      if (ends_[index].is_empty()) continue;
      const int64_t cell = cell_of(index);
      table_.raise(cell, table_.ends<Key>(cell), take(ends_[index]));
      if (table_.counts != nullptr) atomic_add(table_.counts[cell], take(counts_[index]));
      for (int limb = 0; limb < table_.digits.count; ++limb) {
        const uint32_t word = take(words_[limb * size_ + index]);
        const bool has_sign = limb + 1 == table_.digits.count;
        if (word != 0)
          atomic_add(table_.sum(cell)[limb], has_sign ? int64_t{static_cast<int32_t>(word)} : word);
      }
    }
  }

 private:
  template <class T>
  __device__ static T take(T& place) {
    const T value = place;
    place = {};
    return value;
  }

  const States& table_;
  int size_;
  Ends<Key>* ends_;
  uint32_t* counts_;
  uint32_t* words_;  ///< [limb][index].
  int lowest_exponent_;
  uint32_t exponent_range_;
};

}  // namespace rankwise::group::gpu
