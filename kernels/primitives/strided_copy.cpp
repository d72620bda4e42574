#include "kernels/primitives/strided_copy.hpp"

#include <array>

#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise {
namespace {

template <class Storage>
struct CopyToStrided {
  static constexpr int most_axes = 32;

  Storage* to;
  const Storage* from;
  int axes = 0;  ///< The innermost first.
  std::array<int64_t, most_axes> sizes = {};
  std::array<int64_t, most_axes> strides = {};

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    int64_t place = 0;
    int64_t rest = cell;
    for (int axis = 0; axis < axes; ++axis) {
      place += rest % sizes[axis] * strides[axis];
      rest /= sizes[axis];
    }
    to[place] = from[cell];
  }
};

}  // namespace

void copy_to_strided(Stream& stream, std::byte* to, const std::byte* from, std::span<const int64_t> shape,
                     std::span<const int64_t> strides, int64_t element_bytes) {
  StorageTypes::visit({ElementType::Kind::unsigned_integer, element_bytes}, [&]<class Storage>(Storage) {
    CopyToStrided<Storage> copy{reinterpret_cast<Storage*>(to), reinterpret_cast<const Storage*>(from)};
    int64_t cells = 1;
    for (size_t axis = shape.size(); axis-- > 0; cells *= shape[axis]) {
      if (shape[axis] == 1) continue;
      copy.sizes.at(copy.axes) = shape[axis];
      copy.strides.at(copy.axes++) = strides[axis];
    }
    for_each_index(stream, cells, copy);
  });
}

}  // namespace rankwise
