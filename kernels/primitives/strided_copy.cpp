#include "kernels/primitives/strided_copy.hpp"

#include <array>

#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise {
namespace {

template <class Storage>
struct CopyStrided {
  struct Axis {
    int64_t size;
    int64_t to_stride;
    int64_t from_stride;
  };

  Storage* to;
  const Storage* from;
  int count = 0;
  std::array<Axis, 32> axes = {};  ///< The innermost first.

  /// One that continues the last on both sides is joined to it.
  void add(Axis axis) {
    Axis& last = axes.at(std::max(count - 1, 0));
    if (count > 0 && axis.to_stride == last.size * last.to_stride &&
        axis.from_stride == last.size * last.from_stride) {
      last.size *= axis.size;
    } else if (axis.size > 1) {
      axes.at(count++) = axis;
    }
  }

  bool is_dense() const {
    return count == 0 || (count == 1 && axes[0].to_stride == 1 && axes[0].from_stride == 1);
  }

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    int64_t target = 0;
    int64_t origin = 0;
    for (int axis = 0; axis < count; ++axis) {
      const int64_t index = cell % axes[axis].size;
      cell /= axes[axis].size;
      target += index * axes[axis].to_stride;
      origin += index * axes[axis].from_stride;
    }
    to[target] = from[origin];
  }
};

}  // namespace

void copy_strided(Stream& stream, const Strided<std::byte>& to, const Strided<const std::byte>& from,
                  const std::vector<int64_t>& shape, int64_t element_bytes) {
  StorageTypes::visit({ElementType::Kind::unsigned_integer, element_bytes}, [&]<class Storage>(Storage) {
    CopyStrided<Storage> copy{reinterpret_cast<Storage*>(to.address),
                              reinterpret_cast<const Storage*>(from.address)};
    int64_t cells = 1;
    for (size_t axis = shape.size(); axis-- > 0; cells *= shape[axis])
      copy.add({shape[axis], to.strides[axis], from.strides[axis]});
    // A GPU starts a kernel sooner than a copy.
    const bool is_short = stream.on_gpu() && cells < cells_for_threads;
    if (cells == 0 || (copy.is_dense() && !is_short))
      return stream.copy(to.address, from.address, cells * element_bytes);
    for_each_index(stream, cells, copy);
  });
}

}  // namespace rankwise
