// A rank's attributes. Each is a list of the samples, by node and within a node by value.
#pragma once

#include <array>
#include <cstring>
#include <functional>

#include "kernels/primitives/points.hpp"
#include "kernels/tree/samples.hpp"

namespace rankwise::tree {

/// Codes sort as their values do.
inline constexpr uint32_t missing_code = ~0U;

/// On a GPU the lanes of a warp take neighbouring columns, so there lists are interleaved, in runs that fill
/// a sector of memory.
struct List {
  static constexpr int run_bits = 2;
  static constexpr int64_t run = 1 << run_bits;

  Entry* entries;
  int64_t run_stride;
  /// For float64, by code. The code of a narrower value is made of its float32 bits.
  const double* values;
  const uint8_t* kind;

  constexpr bool is_category() const { return *kind != 0; }

  RANKWISE_PORTABLE Entry& operator[](int64_t position) const {
#ifdef __CUDA_ARCH__
    return entries[(position >> run_bits) * run_stride + (position & (run - 1))];
#else
    return entries[position];
#endif
  }

  /// Calls `visit(entry)` for the positions in order. A GPU loads whole runs, to which lists are padded.
  template <class Visit>
  RANKWISE_PORTABLE void for_each(Range part, Visit visit) const {
#ifdef __CUDA_ARCH__
    struct alignas(16) Run {
      Entry entries[run];
    };
    if (part.empty()) return;
    const Entry* from = &(*this)[part.begin & -run];
    Run next = *reinterpret_cast<const Run*>(from);
    const auto size = static_cast<uint32_t>(part.size());
    for (int64_t first = -(part.begin & (run - 1)); first < size; first += run) {
      const Run own = next;
      if (first + run < size) next = *reinterpret_cast<const Run*>(from += run_stride);
#pragma unroll
      for (int index = 0; index < run; ++index) {
        if (static_cast<uint32_t>(first + index) < size) visit(own.entries[index]);
      }
    }
#else
    for (int64_t position = part.begin; position < part.end; ++position) visit(entries[position]);
#endif
  }

  /// The first of the positions from `begin` up to `end` whose code is no lower.
  RANKWISE_PORTABLE int64_t find(int64_t begin, int64_t end, uint32_t code) const {
    while (begin < end) {
      const int64_t middle = (begin + end) / 2;
      const bool is_lower = (*this)[middle].code < code;
      (is_lower ? begin : end) = middle + (is_lower ? 1 : 0);
    }
    return begin;
  }

  RANKWISE_PORTABLE double value(uint32_t code) const {
    if (code == missing_code) return std::numeric_limits<double>::quiet_NaN();
    if (values != nullptr) return values[code];
    const uint32_t bits = code >> 31 != 0 ? code ^ 1U << 31 : ~code;
    float narrow = 0;
    memcpy(&narrow, &bits, sizeof narrow);
    return narrow;
  }
};

/// A CPU would often mispredict a branch here. nvcc 13.0 must not see its way, or it drops the store.
RANKWISE_PORTABLE inline void store_if(bool is_kept, const List& list, int64_t position, Entry entry) {
#ifdef __CUDA_ARCH__
  if (is_kept) list[position] = entry;
#else
  Entry dropped;
  *(is_kept ? list.entries + position : &dropped) = entry;
#endif
}

/// On a CPU, starts to fetch what will be looked up for an entry some way on. The list ends at `end`.
[[gnu::always_inline]] RANKWISE_PORTABLE inline void look_ahead([[maybe_unused]] const Samples& samples,
                                                                [[maybe_unused]] const List& list,
                                                                [[maybe_unused]] int64_t position,
                                                                [[maybe_unused]] int64_t end) {
#ifndef __CUDA_ARCH__
  constexpr int64_t distance = 24;
  if ((samples.label_bits > 0 && samples.tags_have_weights) || position + distance >= end) return;
  const Entry later = list[position + distance];
  const Answers& answers = samples.answers;
  if (answers.targets != nullptr) __builtin_prefetch(answers.targets + samples.row_of(later));
  if (answers.labels != nullptr && samples.label_bits == 0)
    __builtin_prefetch(answers.labels + samples.row_of(later));
  if (!samples.tags_have_weights) __builtin_prefetch(samples.weights + (later.tag >> samples.tag_shift()));
#endif
}

/// Those of some neighbouring columns, in one block of memory.
struct Lists {
  Entry* entries;
  int64_t column_stride;
  int64_t run_stride;
  int64_t first_column;  ///< Among those of all ranks.
  int64_t columns;
  const uint8_t* are_categories;
  const double* values;  ///< [column][code]
  int64_t codes;

  constexpr List operator[](int64_t column) const {
    return {entries + column * column_stride, run_stride,
            values != nullptr ? values + column * codes : nullptr, are_categories + column};
  }
};

/// All of a rank's.
struct OwnLists {
  Lists first;
  Lists second;

  constexpr int64_t first_column() const { return first.first_column; }
  constexpr int64_t columns() const { return first.columns + second.columns; }
  constexpr List operator[](int64_t column) const {
    return column < first.columns ? first[column] : second[column - first.columns];
  }
};

/// Some columns of the input, of which the first is `first` in `points`.
struct ColumnSlab {
  Points points;
  int64_t first;
};

/// The columns are kept in two halves, so that one spare half is enough for sorting and reordering them.
class Attributes {
 public:
  static constexpr int64_t many_values = 32;
  using Fill = std::function<void(const Lists& from, const Lists& to)>;

  /// Sorted, with rows as tags. `fetch` is given some of `columns`, and its answer need only last until its
  /// next call. It is released before the spare half is made.
  Attributes(Device& device, int64_t rows, Range columns, const std::vector<uint8_t>& are_categories,
             std::function<ColumnSlab(Range)> fetch);

  /// Lists of so many entries for all columns, which are still to be filled.
  Attributes(Device& device, int64_t entries, const std::vector<uint8_t>& are_categories, ElementType type);

  /// The same for the columns of `original`, which must outlive them. `fill` is given each half of both.
  Attributes(const Attributes& original, int64_t entries, const Fill& fill);

  /// What any of them takes at the most, with the slabs.
  static int64_t bytes(int64_t entries, int64_t columns, ElementType type);

  const std::array<Lists, 2>& halves() const { return halves_; }
  OwnLists lists() const { return {halves_[0], halves_[1]}; }

  /// While they are sorted as a whole: for each own column, whether it has more than `many_values` different
  /// ones.
  std::vector<uint8_t> have_many_values() const;

  /// `fill` moves a half into the spare one, which then takes its place.
  void reorder(const Fill& fill);

 private:
  /// `own` counts from the first of `columns`.
  void make_half(size_t half, int64_t entries, Range columns, Range own, ElementType type);
  /// Gives it memory for so many entries in each list.
  void lay_out(size_t half, int64_t entries);
  /// Turns the keys that its memory holds into its lists.
  void sort_half(size_t half, ElementType type, Bytes scratch);

  Device& device_;
  Buffer<uint8_t> are_categories_;
  Buffer<double> values_;
  std::array<Buffer<Entry>, 2> memory_;
  Buffer<Entry> spare_;
  std::array<Lists, 2> halves_{};
};

}  // namespace rankwise::tree
