// Owning, checked handles of the HDF5 library.
#pragma once

#include <hdf5.h>

#include <string>
#include <utility>
#include <vector>

#include "kernels/runtime/element_type.hpp"
#include "kernels/runtime/error.hpp"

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

Handle make_space(const std::vector<int64_t>& shape);
std::vector<int64_t> shape_of(hid_t space);
/// The space of `dataset`, with the box of size `count` at `start` selected.
Handle select_box(hid_t dataset, const std::vector<int64_t>& start, const std::vector<int64_t>& count);

/// The strings of a dataset or an attribute, of fixed or variable length.
std::vector<std::string> read_texts(hid_t object);

bool is_hdf5_file(const std::string& path);

}  // namespace rankwise::io::hdf5
