#include "kernels/runtime/error.hpp"
#include "kernels/runtime/gpu.hpp"
#include "rankwise/error.hpp"
#include "rankwise/view.hpp"
#include "src/core/base/box.hpp"

namespace rankwise {

int64_t Tensor::size() const { return volume(shape_); }

View Tensor::view() const {
  View view;
  view.data = data();
  view.type = type_;
  view.shape = shape_.empty() ? Shape{1} : shape_;
  view.location = location_;
  return view;
}

void Tensor::copy_to_host(void* to, ElementType type) const {
  if (size() == 0) return;
  if (type != type_) throw InputError(fmt::format("the tensor holds {}, not {}", type_.name(), type.name()));
  try {
    if (location_ == Location::gpu) return copy_from_gpu(to, data(), size() * type.bytes);
  } catch (const Fault& failure) {
    throw SystemError(failure.what());
  }
  std::copy_n(static_cast<const std::byte*>(data()), size() * type.bytes, static_cast<std::byte*>(to));
}

}  // namespace rankwise
