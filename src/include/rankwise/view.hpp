// Arrays: views go in, and tensors come out.
//
//   rankwise::View rows(values.data(), {1000, 3});
//   rankwise::View on_gpu(device_pointer, {1000, 3}, rankwise::Location::gpu);
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "rankwise/types.hpp"

namespace rankwise {

/// This rank's rows, in the caller's memory, which is only read. It may have none.
struct View {
  const void* data = nullptr;
  ElementType type;
  std::vector<int64_t> shape;
  Location location = Location::host;
  /// In elements, and of any sign. Empty for C order.
  std::vector<int64_t> strides;
  /// So many leading axes together count the rows, in C order. Their sizes may differ between ranks.
  int64_t row_axes = 1;
  /// The integer that stands for a missing one. A missing float is NaN.
  std::optional<int64_t> missing;

  View() = default;

  template <class T>
  requires std::is_arithmetic_v<T> View(const T* first, std::vector<int64_t> sizes,
                                        Location where = Location::host)
      : data(first), type(type_of<T>), shape(std::move(sizes)), location(where) {}

  /// One column.
  template <class T>
  View(const std::vector<T>& column) : View(column.data(), {std::ssize(column)}) {}
};

/// An array in C order that owns its memory, and may outlive its context. Copies share the memory.
/// GPU memory is released in the order of the context's stream, so work on other streams must have ended.
class RANKWISE_API Tensor {
 public:
  Tensor() = default;
  Tensor(std::shared_ptr<void> memory, ElementType type, std::vector<int64_t> shape, Location location)
      : memory_(std::move(memory)), type_(type), shape_(std::move(shape)), location_(location) {}

  ElementType type() const { return type_; }
  const std::vector<int64_t>& shape() const { return shape_; }
  Location location() const { return location_; }
  /// The number of elements.
  int64_t size() const;
  void* data() const { return memory_.get(); }
  View view() const;

  /// A copy in host memory. Throws `InputError` if T is not the type of the elements.
  template <class T>
  std::vector<T> to_vector() const {
    std::vector<T> values(size());
    copy_to_host(values.data(), type_of<T>);
    return values;
  }

 private:
  void copy_to_host(void* to, ElementType type) const;

  std::shared_ptr<void> memory_;
  ElementType type_;
  std::vector<int64_t> shape_ = {0};
  Location location_ = Location::host;
};

}  // namespace rankwise
