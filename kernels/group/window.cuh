// A block's copy of some cells of the table, in shared memory.
#pragma once

#include "kernels/group/states.hpp"

namespace rankwise::group::gpu {

/// Shared memory adds only 32 bits at a time, so a sum is here one integer of as many words as the table has
/// limbs. Whoever makes a word overflow carries into the next.
template <class Key>
class Window {
 public:
  static int64_t cell_bytes(const States& table) {
    return sizeof(Ends<Key>) + sizeof(uint32_t) * ((table.counts != nullptr ? 1 : 0) + table.digits.count);
  }

  __device__ Window(void* memory, int size, const States& table)
      : table_(table),
        size_(size),
        ends_(static_cast<Ends<Key>*>(memory)),
        counts_(reinterpret_cast<uint32_t*>(ends_ + size)),
        words_(counts_ + (table.counts != nullptr ? size : 0)) {
    for (int index = threadIdx.x; index < size; index += blockDim.x) ends_[index] = {};
    for (uint32_t* word = counts_ + threadIdx.x; word < words_ + size * table.digits.count;
         word += blockDim.x)
      *word = 0;
  }

  __device__ Ends<Key> ends(int index) const { return ends_[index]; }

  __device__ void raise(int index, Ends<Key> held, Key key) const {
    if (~key > held.low) atomic_max(ends_[index].low, ~key);
    if (key > held.high) atomic_max(ends_[index].high, key);
  }

  __device__ void count(int index) const { atomicAdd(&counts_[index], 1); }

  template <class Storage>
  __device__ void add(int index, Storage bits) const {
    const Term term = Term::of(bits, table_.format.type.kind);
    int word = term.first_limb(table_.digits);
    int64_t carry = 0;
    const auto add_digit = [&](int64_t digit) {
      carry += term.is_negative ? -digit : digit;
      const auto low = static_cast<uint32_t>(carry);
      if (low != 0 && word < table_.digits.count) carry += atomicAdd(&words_[word * size_ + index], low);
      carry >>= digit_bits;
      ++word;
    };
#pragma unroll
    for (int digit = 0; digit < digits_per_term<Storage>; ++digit) add_digit(term.digit(digit));
#pragma unroll 1
    while (carry != 0 && word < table_.digits.count) add_digit(0);
  }

  /// Moves what the window holds to the table, where it is the cell `cell_of(index)`. The block is in step.
  template <class CellOf>
  __device__ void flush(CellOf cell_of) const {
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
};

}  // namespace rankwise::group::gpu
