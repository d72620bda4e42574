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

template <class Values>
struct DrawFloat {
  Matrix<float> part;
  Values values;
  int64_t first_row;
  int64_t first_column;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    part.address()[cell] = values(first_row + cell / part.columns(), first_column + cell % part.columns());
  }
};

struct DrawKey {
  Span<int32_t> part;
  RandomKeys keys;
  int64_t first_row;

  RANKWISE_PORTABLE void operator()(int64_t index) const { part[index] = keys(first_row + index); }
};

}  // namespace

void fill_keys(Stream& stream, Span<int32_t> part, RandomKeys keys, int64_t first_row) {
  for_each_index(stream, part.size(), DrawKey{part, keys, first_row});
}

void fill_floats(Stream& stream, Matrix<float> part, RandomFloats values, int64_t first_row,
                 int64_t first_column) {
  for_each_index(stream, part.rows() * part.columns(),
                 DrawFloat<RandomFloats>{part, values, first_row, first_column});
}

void fill_points(Stream& stream, Matrix<float> part, RandomPoints points, int64_t first_row) {
  for_each_index(stream, part.rows() * part.columns(), DrawFloat<RandomPoints>{part, points, first_row, 0});
}

void fill_uniform(Stream& stream, Matrix<int32_t> rows, UniformIntegers numbers, int64_t first_position) {
  for_each_cell(stream, rows.rows(), rows.columns(), DrawCell{rows, numbers, first_position});
}

}  // namespace rankwise
