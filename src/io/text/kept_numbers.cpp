#include "src/io/text/kept_numbers.hpp"

#include "kernels/primitives/missing.hpp"

namespace rankwise::io {
namespace {

/// The highest integers round to 2^63, which wraps around, and back when their remainder is added.
uint64_t wrapped_integer(double whole) {
  return whole < 0x1p63 ? static_cast<uint64_t>(static_cast<int64_t>(whole)) : uint64_t{1} << 63;
}

}  // namespace

class KeptNumbers::View final : public Array {
 public:
  View(std::shared_ptr<const KeptNumbers> numbers, int64_t shift, std::vector<Pick> columns,
       Description description)
      : Array(std::move(description)),
        numbers_(std::move(numbers)),
        shift_(shift),
        columns_(std::move(columns)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    const std::span columns = std::span(columns_).subspan(box[1].begin, box[1].size());
    const Range rows = box[0].shifted(shift_);
    const std::vector<Range> turns = rows.pieces(numbers_->rows_per_turn());
#pragma omp parallel for num_threads(threads) if (turns.size() > 1)
    for (const Range& some : turns) {
      const int64_t offset = (some.begin - rows.begin) * box[1].size();
      description().type.is_integer() ? copy(some, columns, reinterpret_cast<int64_t*>(to) + offset)
                                      : copy(some, columns, reinterpret_cast<double*>(to) + offset);
    }
  }

 private:
  template <class T>
  void copy(Range rows, std::span<const Pick> columns, T* to) const {
    const std::vector<Rows>& blocks = numbers_->blocks_;
    const int64_t width = numbers_->width_;
    size_t block = std::ranges::upper_bound(blocks, rows.begin, {}, &Rows::first) - blocks.begin() - 1;
    for (int64_t row = rows.begin; row < rows.end; ++block) {
      const int64_t end = std::min(rows.end, numbers_->end_of(block));
      const Rows& kept = blocks[block];
      const bool is_rounded = std::is_integral_v<T> && !kept.remainders.empty();
      const Range used{row, end};
      kept.visit(row, width, [&](const auto* from) {
        for (; row < end; ++row, from += width) {
          for (const Pick& column : columns) {
            const int16_t rest = is_rounded ? kept.remainders[(row - kept.first) * width + column.place] : 0;
            *to++ = rest == 0 ? value_of<T>(from[column.place], column, kept.part)
                              : static_cast<T>(wrapped_integer(from[column.place]) + rest);
          }
        }
      });
      kept.page_out(used, width);
    }
  }

  template <class T, class Kept>
  static T value_of(Kept cell, const Pick& column, int64_t part) {
    if (!is_missing(cell)) return static_cast<T>(cell);
    const int64_t code = column.of_codes.empty() ? -1 : code_of(cell);
    const int64_t number = code < 0 ? missing_value<int64_t>() : column.of_codes[part][code];
    return is_missing(number) ? missing_value<T>() : static_cast<T>(number);
  }

  std::shared_ptr<const KeptNumbers> numbers_;
  int64_t shift_;
  std::vector<Pick> columns_;
};

void KeptNumbers::make_room(bool is_narrow) {
  if (!blocks_.empty()) blocks_.back().memory.page_out();
  if (blocks_.empty() || blocks_.back().is_narrow != is_narrow ||
      rows_ == blocks_.back().first + blocks_.back().capacity)
    add_block(is_narrow);
  room_ = std::min(rows_ + rows_per_turn(), blocks_.back().first + blocks_.back().capacity);
}

void KeptNumbers::add_block(bool is_narrow) {
  // Each spilled block is a mapping, of which a process may have only some tens of thousands.
  const int64_t most_bytes = is_spilled() ? 128 << 20 : 16 << 20;
  const int64_t row_bytes = std::max<int64_t>(width_, 1) * (is_narrow ? 4 : 8);
  const int64_t rows = std::clamp<int64_t>(rows_, 1, ceil_div(most_bytes, row_bytes));
  blocks_.push_back({rows_, rows, {rows * row_bytes, bytes_left_, scratch_}, is_narrow});
  bytes_left_ -= rows * row_bytes;
}

void KeptNumbers::keep_exact(int64_t place, int64_t integer) {
  Rows& block = blocks_.back();
  if (block.remainders.empty()) block.remainders.resize(block.capacity * width_);
  block.remainders[(rows_ - 1 - block.first) * width_ + place] =
      static_cast<int16_t>(integer - wrapped_integer(static_cast<double>(integer)));
}

void KeptNumbers::add_rows(std::span<const uint32_t> integers, int64_t width,
                           std::span<const int64_t> columns) {
  for (int64_t left = std::ssize(integers) / width, count = 0; left > 0; left -= count, rows_ += count) {
    if (rows_ == room_) make_room(blocks_.empty() || blocks_.back().is_narrow);
    count = std::min(left, room_ - rows_);
    const std::span some = integers.last(left * width).first(count * width);
    blocks_.back().visit(rows_, width_, [&](auto* to) {
      if (width == width_) return void(std::ranges::copy(some, to));
      for (int64_t row = 0; row < count; ++row) {
        for (const int64_t column : columns) *to++ = some[row * width + column];
      }
    });
  }
}

void KeptNumbers::append(KeptNumbers later) {
  ++last_part_;
  for (Rows& block : later.blocks_) {
    block.first += rows_;
    block.part = last_part_;
    blocks_.push_back(std::move(block));
  }
  room_ = rows_ += later.rows_;
}

ArrayPointer KeptNumbers::view(std::shared_ptr<const KeptNumbers> numbers, int64_t shift,
                               std::vector<Pick> columns, Array::Description description) {
  return std::make_unique<View>(std::move(numbers), shift, std::move(columns), std::move(description));
}

}  // namespace rankwise::io
