// Owning, checked handles of the HDF5 library.
#pragma once

#include <hdf5.h>

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/runtime/element_type.hpp"
#include "kernels/runtime/error.hpp"
#include "src/core/base/box.hpp"

namespace rankwise::io::hdf5 {

/// A failed call. Readers turn it into bad input and writers into a fault, each naming its file.
class Error : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// The innermost cause on the library's error stack.
std::string last_cause();

template <class Status>
Status check(Status status) {
  if (status < 0) throw Error(last_cause());
  return status;
}

class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  /// What has been written to is closed by `close`, which can tell of a failure.
  ~Handle() {
    if (id_ >= 0) static_cast<void>(H5Idec_ref(id_));
  }

  operator hid_t() const { return id_; }
  Handle share() const { return Handle(check(H5Iinc_ref(id_)) > 0 ? id_ : H5I_INVALID_HID); }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }
  void close() { check(H5Idec_ref(release())); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The properties with which every file is opened. This also sets the library up.
Handle file_access();

hid_t native_type(ElementType type);
/// None unless it is an integer or a float of up to 64 bits. Booleans are integers.
std::optional<ElementType> number_type(hid_t type);
/// The native type into which the library reads `stored`, whose number type is `type`.
hid_t memory_type(hid_t stored, ElementType type);
/// Variable-length UTF-8.
Handle text_type();

Handle make_space(const Shape& shape);
Shape shape_of(hid_t space);
/// A space of `shape` with `box` selected.
Handle select_box(const Shape& shape, const Box& box);

/// The strings of a dataset or an attribute, of fixed or variable length.
std::vector<std::string> read_texts(hid_t object);
/// `read` fills memory with `count` strings of `type`.
std::vector<std::string> unpack_texts(hid_t type, int64_t count, const std::function<void(void*)>& read);

bool is_hdf5_file(const std::string& path);

std::string library_version();

}  // namespace rankwise::io::hdf5
