// A two-dimensional array of numbers, whatever file it comes from.
#pragma once

#include <string>

#include "kernels/runtime/view.hpp"

namespace rankwise::io {

class ArrayReader {
 public:
  struct Description {
    std::string name;  ///< For messages.
    std::vector<int64_t> shape;
    ElementType type;  ///< As it is delivered: int32, int64 or float64, marked as missing.hpp says.
    std::string units;
  };

  ArrayReader() = default;
  ArrayReader(const ArrayReader&) = delete;
  ArrayReader& operator=(const ArrayReader&) = delete;
  virtual ~ArrayReader() = default;

  virtual const Description& description() const = 0;

  /// Fills `to`, in host memory, with the part of that size whose first cell is (`row`, `column`).
  /// The array must have two axes.
  virtual void read(int64_t row, int64_t column, const Block& to, int threads) = 0;
};

}  // namespace rankwise::io
