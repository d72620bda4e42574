// Owning, checked handles of the HDF5 library.
#pragma once

#include <hdf5.h>

#include <string>
#include <utility>
#include <vector>

#include "kernels/runtime/element_type.hpp"
#include "kernels/runtime/error.hpp"
#include "src/io/box.hpp"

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
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }
  void close() { check(H5Idec_ref(release())); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The properties with which every file is opened. This also sets the library up.
Handle file_access();

hid_t native_type(ElementType type);
/// Variable-length UTF-8.
Handle text_type();

Handle make_space(const Shape& shape);
Shape shape_of(hid_t space);
/// A space of `shape` with `box` selected.
Handle select_box(const Shape& shape, const Box& box);

/// How the name of a dimension scale starts if netCDF is to show no variable for it.
inline constexpr const char* bare_dimension_name = "This is a netCDF dimension but not a netCDF variable.";

/// The strings of a dataset or an attribute, of fixed or variable length.
std::vector<std::string> read_texts(hid_t object);

bool is_hdf5_file(const std::string& path);

std::string library_version();

}  // namespace rankwise::io::hdf5
