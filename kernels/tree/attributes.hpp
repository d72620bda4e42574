// A rank's attributes. Each is a list of the rows, by node and within a node by value.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <limits>

#include "kernels/primitives/points.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::tree {

/// Codes sort as their values do.
inline constexpr uint32_t missing_code = ~0U;

struct alignas(8) Entry {
  uint32_t code;
  uint32_t tag;  ///< The row, above its label if 32 bits hold both. Looking labels up is slower.
};

struct Labels {
  const uint32_t* of_rows;
  int64_t classes;
};

/// How tags are made, which is the same on all ranks.
struct Tags {
  const uint32_t* labels;
  int label_bits;
};

/// The lists of some neighbouring columns. On a GPU the lanes of a warp take neighbouring columns, so there
/// the lists are interleaved, in runs that fill a sector of memory.
struct Lists {
  static constexpr int run_bits = 2;
  static constexpr int64_t run = 1 << run_bits;

  Entry* entries;
  int64_t column_stride;
  int64_t run_stride;
  int64_t first_column;  ///< Among those of all ranks.
  int64_t columns;
  const uint8_t* are_categories;
  /// For float64, [column][code]. The code of a narrower value is made of its float32 bits.
  const double* values;
  int64_t rows;
  const uint32_t* labels;
  int label_bits;  ///< In a tag.

  constexpr Entry& at(int64_t column, int64_t position) const {
    return entries[column * column_stride + (position >> run_bits) * run_stride + (position & (run - 1))];
  }
  constexpr uint32_t tag_of(uint32_t row) const {
    return label_bits == 0 ? row : row << label_bits | labels[row];
  }
  constexpr uint32_t row_of(Entry entry) const { return entry.tag >> label_bits; }
  constexpr uint32_t label_of(Entry entry) const {
    return label_bits == 0 ? labels[entry.tag] : entry.tag & ((1U << label_bits) - 1);
  }

  /// The first of the positions from `begin` up to `end` whose code is no lower.
  constexpr int64_t find(int64_t column, int64_t begin, int64_t end, uint32_t code) const {
    while (begin < end) {
      const int64_t middle = (begin + end) / 2;
      (at(column, middle).code < code ? begin : end) = middle + (at(column, middle).code < code ? 1 : 0);
    }
    return begin;
  }

  RANKWISE_PORTABLE double value(int64_t column, uint32_t code) const {
    if (code == missing_code) return std::numeric_limits<double>::quiet_NaN();
    if (values != nullptr) return values[column * rows + code];
    const uint32_t bits = code >> 31 != 0 ? code ^ 1U << 31 : ~code;
    float narrow = 0;
    memcpy(&narrow, &bits, sizeof narrow);
    return narrow;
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

  /// `fetch` is given some of `columns`, and its answer need only last until its next call. It is released
  /// before the spare half is made.
  Attributes(Device& device, int64_t rows, Range columns, const std::vector<uint8_t>& are_categories,
             Labels labels, std::function<ColumnSlab(Range)> fetch);

  /// Lists of so many entries for all columns, which are still to be filled.
  Attributes(Device& device, int64_t entries, const std::vector<uint8_t>& are_categories, Tags tags,
             ElementType type);

  /// What either takes at the most, with the slabs.
  static int64_t bytes(int64_t rows, int64_t columns, ElementType type);

  Tags tags() const { return tags_; }
  const std::array<Lists, 2>& halves() const { return halves_; }

  /// For each own column, whether it has more than `many_values` different ones.
  std::vector<uint8_t> have_many_values() const;

  /// `fill(from, to)` moves a half into the spare one, which then takes its place.
  void reorder(const std::function<void(const Lists& from, const Lists& to)>& fill);

 private:
  /// `own` counts from the first of `columns`.
  void make_half(size_t half, int64_t rows, Range columns, Range own, ElementType type);
  /// Turns the keys that its memory holds into its lists.
  void sort_half(size_t half, Bytes scratch);

  Device& device_;
  Tags tags_;
  Buffer<uint8_t> are_categories_;
  Buffer<double> values_;
  std::array<Buffer<Entry>, 2> memory_;
  Buffer<Entry> spare_;
  std::array<Lists, 2> halves_{};
};

}  // namespace rankwise::tree
