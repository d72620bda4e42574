// The numbers of some columns, kept from the survey of a text so that it need not be read again.
#pragma once

#include "kernels/runtime/stream.hpp"
#include "src/io/array.hpp"
#include "src/io/crew.hpp"

namespace rankwise::io {

/// Rows of float64, in which NaN stands for any other cell. They grow without being moved.
class KeptNumbers {
 public:
  explicit KeptNumbers(int64_t width = 0) : width_(width) {}

  int64_t bytes() const { return rows_ * width_ * int64_t{sizeof(double)}; }

  /// To be filled in.
  double* add_row() {
    if (rows_ == room_) add_block();
    return blocks_.back().row(rows_++, width_);
  }

  void append(KeptNumbers later);
  /// Collective. This holds the rows of a rank's tasks, and then those of all. Task t has those from
  /// `first_rows[t]` on.
  void complete(const Crew& crew, std::span<const int64_t> first_rows);

  /// The rows from `first_row` on, and the columns at `places`. `description` says int64 or float64.
  static ArrayPointer view(std::shared_ptr<const KeptNumbers> numbers, int64_t first_row,
                           std::vector<int64_t> places, Array::Description description);

 private:
  class View;

  struct Rows {
    int64_t first = 0;
    Allocation memory;

    double* row(int64_t number, int64_t width) const {
      return reinterpret_cast<double*>(memory.get()) + (number - first) * width;
    }
  };

  void add_block();
  int64_t end_of(size_t block) const { return block + 1 < blocks_.size() ? blocks_[block + 1].first : rows_; }

  int64_t width_;
  int64_t rows_ = 0;
  int64_t room_ = 0;
  std::vector<Rows> blocks_;
};

}  // namespace rankwise::io
