#include "src/io/text/kept_numbers.hpp"

#include "kernels/primitives/missing.hpp"

namespace rankwise::io {

class KeptNumbers::View final : public Array {
 public:
  View(std::shared_ptr<const KeptNumbers> numbers, int64_t first_row, std::vector<int64_t> places,
       Description description)
      : Array(std::move(description)),
        numbers_(std::move(numbers)),
        first_row_(first_row),
        places_(std::move(places)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    constexpr int64_t cells_per_turn = 1 << 16;
    const std::span places = std::span(places_).subspan(box[1].begin, box[1].size());
    const Range rows = box[0].shifted(first_row_);
    const std::vector<Range> turns = rows.pieces(ceil_div(cells_per_turn, box[1].size()));
#pragma omp parallel for num_threads(threads) if (turns.size() > 1)
    for (const Range& some : turns) {
      const int64_t offset = (some.begin - rows.begin) * box[1].size();
      description().type.is_integer() ? copy(some, places, reinterpret_cast<int64_t*>(to) + offset)
                                      : copy(some, places, reinterpret_cast<double*>(to) + offset);
    }
  }

 private:
  template <class T>
  void copy(Range rows, std::span<const int64_t> places, T* to) const {
    const std::vector<Rows>& blocks = numbers_->blocks_;
    size_t block = std::ranges::upper_bound(blocks, rows.begin, {}, &Rows::first) - blocks.begin() - 1;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      if (row == numbers_->end_of(block)) ++block;
      const double* const from = blocks[block].row(row, numbers_->width_);
      for (const int64_t place : places)
        *to++ = is_missing(from[place]) ? missing_value<T>() : static_cast<T>(from[place]);
    }
  }

  std::shared_ptr<const KeptNumbers> numbers_;
  int64_t first_row_;
  std::vector<int64_t> places_;
};

void KeptNumbers::add_block() {
  constexpr int64_t most_bytes = int64_t{16} << 20;
  const int64_t row_bytes = std::max<int64_t>(width_, 1) * int64_t{sizeof(double)};
  const int64_t rows = std::clamp<int64_t>(rows_, 1, ceil_div(most_bytes, row_bytes));
  blocks_.push_back({rows_, make_cpu_stream(1)->allocate(rows * row_bytes)});
  room_ = rows_ + rows;
}

void KeptNumbers::append(KeptNumbers later) {
  for (Rows& block : later.blocks_) blocks_.push_back({rows_ + block.first, std::move(block.memory)});
  room_ = rows_ += later.rows_;
}

void KeptNumbers::complete(const Crew& crew, std::span<const int64_t> first_rows) {
  const int64_t tasks = std::ssize(first_rows) - 1;
  if (!crew.shares(tasks) || first_rows.back() == 0) return;
  const int64_t row_bytes = width_ * int64_t{sizeof(double)};
  Rows all{0, make_cpu_stream(1)->allocate(first_rows.back() * row_bytes)};
  for (size_t block = 0; block < blocks_.size(); ++block) {
    const Rows own = std::move(blocks_[block]);
    std::copy_n(own.row(own.first, width_), (end_of(block) - own.first) * width_,
                all.row(first_rows[crew.own(tasks).begin] + own.first, width_));
  }
  crew.complete(all.memory.get(), row_bytes, first_rows);
  blocks_.clear();
  blocks_.push_back(std::move(all));
  room_ = rows_ = first_rows.back();
}

ArrayPointer KeptNumbers::view(std::shared_ptr<const KeptNumbers> numbers, int64_t first_row,
                               std::vector<int64_t> places, Array::Description description) {
  return std::make_unique<View>(std::move(numbers), first_row, std::move(places), std::move(description));
}

}  // namespace rankwise::io
