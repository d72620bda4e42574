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

struct DrawFloat {
  Matrix<float> part;
  RandomFloats values;
  int64_t first_row;
  int64_t first_column;

  RANKWISE_PORTABLE void operator()(int64_t piece, int64_t offset) const {
    const int64_t cell = piece * cells_per_piece + offset;
    if (cell >= part.rows() * part.columns()) return;
    part.address()[cell] = values(first_row + cell / part.columns(), first_column + cell % part.columns());
  }

  // Pieces keep all threads busy, whatever the shape.
  static constexpr int64_t cells_per_piece = 4096;
};

}  // namespace

void fill_floats(Stream& stream, Matrix<float> part, RandomFloats values, int64_t first_row,
                 int64_t first_column) {
  for_each_cell(stream, ceil_div(part.rows() * part.columns(), DrawFloat::cells_per_piece),
                DrawFloat::cells_per_piece, DrawFloat{part, values, first_row, first_column});
}

void fill_uniform(Stream& stream, Matrix<int32_t> rows, UniformIntegers numbers, int64_t first_position) {
  for_each_cell(stream, rows.rows(), rows.columns(), DrawCell{rows, numbers, first_position});
}

}  // namespace rankwise
