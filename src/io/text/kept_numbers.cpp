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
  View(std::shared_ptr<const KeptNumbers> numbers, int64_t first_row, std::vector<Pick> columns,
       Description description)
      : Array(std::move(description)),
        numbers_(std::move(numbers)),
        first_row_(first_row),
        columns_(std::move(columns)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    constexpr int64_t cells_per_turn = 1 << 16;
    const std::span columns = std::span(columns_).subspan(box[1].begin, box[1].size());
    const Range rows = box[0].shifted(first_row_);
    const std::vector<Range> turns = rows.pieces(ceil_div(cells_per_turn, box[1].size()));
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
      kept.visit(row, width, [&](const auto* from) {
        for (; row < end; ++row, from += width) {
          for (const Pick& column : columns) {
            const int16_t rest = is_rounded ? kept.remainders[(row - kept.first) * width + column.place] : 0;
            *to++ = rest == 0 ? value_of<T>(from[column.place], column)
                              : static_cast<T>(wrapped_integer(from[column.place]) + rest);
          }
        }
      });
    }
  }

  template <class T, class Kept>
  static T value_of(Kept cell, const Pick& column) {
    if (!is_missing(cell)) return static_cast<T>(cell);
    const int64_t code = column.of_codes.empty() ? -1 : code_of(cell);
    return code < 0 || is_missing(column.of_codes[code]) ? missing_value<T>()
                                                         : static_cast<T>(column.of_codes[code]);
  }

  std::shared_ptr<const KeptNumbers> numbers_;
  int64_t first_row_;
  std::vector<Pick> columns_;
};

void KeptNumbers::add_block(bool is_narrow) {
  constexpr int64_t most_bytes = int64_t{16} << 20;
  const int64_t row_bytes = std::max<int64_t>(width_, 1) * (is_narrow ? 4 : 8);
  const int64_t rows = std::clamp<int64_t>(rows_, 1, ceil_div(most_bytes, row_bytes));
  blocks_.push_back({rows_, make_cpu_stream(1)->allocate(rows * row_bytes), is_narrow});
  room_ = rows_ + rows;
}

void KeptNumbers::keep_exact(int64_t place, int64_t integer) {
  Rows& block = blocks_.back();
  if (block.remainders.empty()) block.remainders.resize((room_ - block.first) * width_);
  block.remainders[(rows_ - 1 - block.first) * width_ + place] =
      static_cast<int16_t>(integer - wrapped_integer(static_cast<double>(integer)));
}

void KeptNumbers::add_rows(std::span<const uint32_t> integers, int64_t width,
                           std::span<const int64_t> columns) {
  for (int64_t left = std::ssize(integers) / width, count = 0; left > 0; left -= count, rows_ += count) {
    if (rows_ == room_) add_block(blocks_.empty() || blocks_.back().is_narrow);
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

void KeptNumbers::recode(int64_t place, std::span<const int64_t> new_codes) {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    for (int64_t row = blocks_[block].first; row < end_of(block) && !blocks_[block].is_narrow; ++row) {
      double& cell = blocks_[block].row<double>(row, width_)[place];
      if (is_missing(cell) && code_of(cell) >= 0) cell = text_cell(new_codes[code_of(cell)]);
    }
  }
}

void KeptNumbers::append(KeptNumbers later) {
  for (Rows& block : later.blocks_) blocks_.emplace_back(std::move(block)).first += rows_;
  room_ = rows_ += later.rows_;
}

void KeptNumbers::complete(const ReadTeam& team, std::span<const int64_t> first_rows) {
  const int64_t tasks = std::ssize(first_rows) - 1;
  if (!team.shares(tasks) || first_rows.back() == 0) return;
  const int64_t row_bytes = width_ * int64_t{sizeof(double)};
  Rows all{0, make_cpu_stream(1)->allocate(first_rows.back() * row_bytes)};
  const auto is_rounded = [](const Rows& block) { return !block.remainders.empty(); };
  if (std::ranges::max(team.join(tasks, std::vector{std::ranges::count_if(blocks_, is_rounded)})) > 0)
    all.remainders.resize(first_rows.back() * width_);
  for (size_t block = 0; block < blocks_.size(); ++block) {
    const Rows own = std::move(blocks_[block]);
    const int64_t row = first_rows[team.own(tasks).begin] + own.first;
    const int64_t cells = (end_of(block) - own.first) * width_;
    own.visit(own.first, width_,
              [&](const auto* from) { std::copy_n(from, cells, all.row<double>(row, width_)); });
    if (is_rounded(own)) std::copy_n(own.remainders.begin(), cells, all.remainders.begin() + row * width_);
  }
  team.complete(all.memory.get(), row_bytes, first_rows);
  if (is_rounded(all)) team.complete(all.remainders.data(), width_ * int64_t{sizeof(int16_t)}, first_rows);
  blocks_.clear();
  blocks_.push_back(std::move(all));
  room_ = rows_ = first_rows.back();
}

ArrayPointer KeptNumbers::view(std::shared_ptr<const KeptNumbers> numbers, int64_t first_row,
                               std::vector<Pick> columns, Array::Description description) {
  return std::make_unique<View>(std::move(numbers), first_row, std::move(columns), std::move(description));
}

}  // namespace rankwise::io
