// The rows of a table that one rank has parsed.
#pragma once

#include "src/core/base/array.hpp"
#include "src/core/base/spill_buffer.hpp"

namespace rankwise::io {

/// Some rows of an array of two axes.
template <class T>
class ParsedRows final : public Array {
 public:
  ParsedRows(Description description, Range rows, SpillBuffer cells)
      : Array(std::move(description)),
        rows_(rows),
        width_(this->description().shape[1]),
        cells_(std::move(cells)) {}

  T* row(int64_t number) const {
    return reinterpret_cast<T*>(cells_.data()) + (number - rows_.begin) * width_;
  }
  /// So many are used between two times that spilled pages are let go.
  int64_t rows_per_turn() const { return ceil_div(1 << 17, width_); }
  void page_out(Range rows) const { cells_.page_out(row(rows.begin), row(rows.end)); }

  void read(const Box& box, std::byte* to, int threads) override {
    const std::vector<Range> turns = box[0].pieces(rows_per_turn());
#pragma omp parallel for num_threads(threads) if (turns.size() > 1)
    for (const Range& rows : turns) {
      copy_overlap(to, box, reinterpret_cast<const std::byte*>(row(rows.begin)), {rows, {0, width_}},
                   sizeof(T));
      page_out(rows);
    }
  }

 private:
  Range rows_;
  int64_t width_;
  SpillBuffer cells_;
};

}  // namespace rankwise::io
