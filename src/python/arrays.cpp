// Views of Python's memory, and tensors as NumPy arrays or through DLPack.
#include <nanobind/ndarray.h>

#include <bit>

#include "rankwise/error.hpp"
#include "rankwise/view.hpp"
#include "src/python/session.hpp"

namespace rankwise::python {
namespace {

using Kind = ElementType::Kind;
using Sizes = std::vector<int64_t>;

/// NumPy's letters, and DLPack's codes, in the order of `Kind`.
constexpr std::string_view kind_letters = "iuf";
static_assert(static_cast<int>(nb::dlpack::dtype_code::Int) == static_cast<int>(Kind::signed_integer) &&
              static_cast<int>(nb::dlpack::dtype_code::UInt) == static_cast<int>(Kind::unsigned_integer) &&
              static_cast<int>(nb::dlpack::dtype_code::Float) == static_cast<int>(Kind::real));

/// `name` is as "f4".
ElementType type_named(const std::string& name) {
  return {static_cast<Kind>(kind_letters.find(name.front())), name.back() - '0'};
}

/// Another library's array, which stays for as long as this does.
struct Borrowed {
  nb::ndarray<nb::ro> array;

  std::string dtype() const {
    const nb::dlpack::dtype type = array.dtype();
    if (type.code == static_cast<int>(nb::dlpack::dtype_code::Bool)) return "u1";
    if (type.code >= kind_letters.size() || type.lanes != 1)
      throw InputError("the elements are no integers, nor float16, float32 or float64");
    return kind_letters[type.code] + std::to_string(type.bits / 8);
  }
};

Tensor on_host(const Tensor& tensor) {
  if (tensor.location() == Location::host) return tensor;
  // Its bytes, whatever their type.
  const Tensor bytes({std::make_shared<Tensor>(tensor), tensor.data()}, type_of<uint8_t>,
                     {tensor.size() * tensor.type().bytes}, Location::gpu);
  const auto copy = std::make_shared<std::vector<uint8_t>>(bytes.to_vector<uint8_t>());
  return {{copy, copy->data()}, tensor.type(), tensor.shape(), Location::host};
}

template <class... Framework>
nb::ndarray<Framework...> exported(const Tensor& tensor, const Sizes& shape, const int64_t* strides,
                                   int gpu) {
  // The consumer may still be reading on a stream of its own, which the next call would not wait for.
  const auto release = [](void* held) noexcept {
    const std::unique_ptr<std::pair<Tensor, int>> lent(static_cast<std::pair<Tensor, int>*>(held));
    if (lent->first.location() == Location::gpu) wait_for_gpu(lent->second);
  };
  const nb::capsule owner(new std::pair(tensor, gpu), release);
  const std::vector<size_t> sizes(shape.begin(), shape.end());
  const nb::dlpack::dtype type{static_cast<uint8_t>(tensor.type().kind),
                               static_cast<uint8_t>(8 * tensor.type().bytes), 1};
  const int device = tensor.location() == Location::gpu ? nb::device::cuda::value : nb::device::cpu::value;
  return {tensor.data(), sizes.size(), sizes.data(), owner, strides, type, device, gpu};
}

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::class_<View>(module, "View")
      .def(
          "__init__",
          [](View* place, uintptr_t address, const std::string& dtype, Sizes shape, Sizes strides,
             bool on_gpu, int64_t row_axes, std::optional<int64_t> missing) {
            View& view = *new (place) View();
            view.data = std::bit_cast<const void*>(address);
            view.type = type_named(dtype);
            view.shape = std::move(shape);
            view.strides = std::move(strides);
            view.location = on_gpu ? Location::gpu : Location::host;
            view.row_axes = row_axes;
            view.missing = missing;
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());

  nb::class_<Borrowed>(module, "Borrowed")
      .def("__init__", [](Borrowed* place, const nb::ndarray<nb::ro>& array) { new (place) Borrowed{array}; })
      .def_prop_ro("address",
                   [](const Borrowed& self) { return std::bit_cast<uintptr_t>(self.array.data()); })
      .def_prop_ro("dtype", &Borrowed::dtype)
      .def_prop_ro("shape",
                   [](const Borrowed& self) {
                     return Sizes(self.array.shape_ptr(), self.array.shape_ptr() + self.array.ndim());
                   })
      .def_prop_ro("strides", [](const Borrowed& self) {
        return Sizes(self.array.stride_ptr(), self.array.stride_ptr() + self.array.ndim());
      });

  module.def("download", [](uintptr_t address, int64_t bytes, int gpu) {
    const CurrentGpu current(gpu);
    const Tensor lent({std::shared_ptr<void>(), std::bit_cast<void*>(address)}, type_of<uint8_t>, {bytes},
                      Location::gpu);
    return exported<nb::numpy>(on_host(lent), {bytes}, nullptr, 0);
  });

  nb::class_<Tensor>(module, "Tensor")
      .def_prop_ro("on_gpu", [](const Tensor& self) { return self.location() == Location::gpu; })
      .def_prop_ro("dtype", [](const Tensor& self) { return self.type().name(); })
      .def_prop_ro("shape", &Tensor::shape)
      .def("layer",
           [](const Tensor& self, int64_t index) {
             std::byte* const first = static_cast<std::byte*>(self.data()) +
                                      self.size() / self.shape().front() * index * self.type().bytes;
             return Tensor({std::make_shared<Tensor>(self), first}, self.type(),
                           {self.shape().begin() + 1, self.shape().end()}, self.location());
           })
      .def("numpy",
           [](const Tensor& self) { return exported<nb::numpy>(on_host(self), self.shape(), nullptr, 0); })
      .def("dlpack", [](const Tensor& self, const Sizes& shape, const Sizes& strides, int gpu) {
        return exported<>(self, shape, strides.data(), gpu);
      });
}

}  // namespace rankwise::python
