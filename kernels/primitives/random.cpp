#include "kernels/primitives/random.hpp"

#include "kernels/runtime/loops.hpp"

namespace rankwise {
namespace {

struct DrawCell {
  Matrix<int32_t> rows;
  UniformIntegers numbers;
  int64_t first_position;

  RANKWISE_PORTABLE void operator()(int64_t row, int64_t column) const {
    rows(row, column) = numbers(first_position + row * rows.columns() + column);
  }
};

}  // namespace

void fill_uniform(Stream& stream, Matrix<int32_t> rows, UniformIntegers numbers, int64_t first_position) {
  for_each_cell(stream, rows.rows(), rows.columns(), DrawCell{rows, numbers, first_position});
}

}  // namespace rankwise
