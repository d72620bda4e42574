// The cells of some columns as numbers, kept from the survey of a text so that it need not be read again.
#pragma once

#include <bit>

#include "src/core/base/array.hpp"
#include "src/core/base/spill_buffer.hpp"

namespace rankwise::io {

/// Rows of float64, in which NaN stands for a cell that is no number, and may carry the code of its text.
/// Rows of plain integers take half the memory until another row comes. They grow without being moved.
class KeptNumbers {
 public:
  /// Rows past `room` bytes go to a file in the folder `scratch`.
  explicit KeptNumbers(int64_t width = 0, int64_t room = std::numeric_limits<int64_t>::max(),
                       std::string scratch = {})
      : width_(width), bytes_left_(room), scratch_(std::move(scratch)) {}

  static double text_cell(int64_t code) { return std::bit_cast<double>(quiet_nan + 1 + code); }
  /// Negative for a NaN without one.
  static int64_t code_of(double cell) { return std::bit_cast<int64_t>(cell) - quiet_nan - 1; }

  bool is_spilled() const {
    return std::ranges::any_of(blocks_, [](const Rows& block) { return block.memory.is_spilled(); });
  }

  /// To be filled in.
  double* add_row() {
    if (rows_ == room_ || blocks_.back().is_narrow) make_room(false);
    return blocks_.back().row<double>(rows_++, width_);
  }

  /// Makes a cell of the last row exact, which has been filled with the nearest float64.
  void keep_exact(int64_t place, int64_t integer);

  /// Adds the `columns` of some rows of `width` integers.
  void add_rows(std::span<const uint32_t> integers, int64_t width, std::span<const int64_t> columns);

  /// Its rows are the next part. Those that were added here are part 0.
  void append(KeptNumbers later);

  struct Pick {
    int64_t place;
    /// For a column of text, the number that each code of each part stands for.
    std::vector<std::vector<int64_t>> of_codes = {};
  };

  /// Its row r is row r + `shift` here. `description` says int64 or float64.
  static ArrayPointer view(std::shared_ptr<const KeptNumbers> numbers, int64_t shift,
                           std::vector<Pick> columns, Array::Description description);

 private:
  class View;

  static constexpr int64_t quiet_nan = 0x7FF8'0000'0000'0000;

  struct Rows {
    int64_t first = 0;
    int64_t capacity = 0;
    SpillBuffer memory;
    bool is_narrow = false;  ///< Of uint32.
    int64_t part = 0;
    /// What rounding has taken from the integer in each cell. Empty if nothing.
    std::vector<int16_t> remainders = {};

    template <class T>
    T* row(int64_t number, int64_t width) const {
      return reinterpret_cast<T*>(memory.data()) + (number - first) * width;
    }

    /// Calls `use(cells)` with those from a row on.
    template <class Use>
    void visit(int64_t number, int64_t width, const Use& use) const {
      is_narrow ? use(row<uint32_t>(number, width)) : use(row<double>(number, width));
    }

    void page_out(Range rows, int64_t width) const {
      visit(rows.begin, width, [&](const auto* from) { memory.page_out(from, from + rows.size() * width); });
    }
  };

  /// For at least one more row.
  void make_room(bool is_narrow);
  void add_block(bool is_narrow);
  /// So many are used between two times that spilled pages are let go.
  int64_t rows_per_turn() const { return ceil_div(1 << 16, std::max<int64_t>(width_, 1)); }
  int64_t end_of(size_t block) const { return block + 1 < blocks_.size() ? blocks_[block + 1].first : rows_; }

  int64_t width_;
  int64_t bytes_left_;
  std::string scratch_;
  int64_t rows_ = 0;
  int64_t last_part_ = 0;
  int64_t room_ = 0;  ///< The end of the rows that can be added without `make_room`.
  std::vector<Rows> blocks_;
};

}  // namespace rankwise::io
