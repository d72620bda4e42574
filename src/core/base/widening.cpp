#include "src/core/base/widening.hpp"

#include "kernels/primitives/missing.hpp"
#include "kernels/runtime/error.hpp"

namespace rankwise {
namespace {

// Bounds the memory in which elements wait to be converted.
constexpr int64_t cells_at_once = int64_t{1} << 22;

class Widened final : public Array {
 public:
  Widened(ArrayPointer original, ElementType type)
      : Array(widened_description(original->description(), type)), original_(std::move(original)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    StorageTypes::visit(original_->description().key_format().storage_type(), [&]<class Storage>(Storage) {
      TypeSet<int32_t, int64_t, float, double>::visit(description().type, [&]<class T>(T) {
        const Shape& chunk_shape = description().chunk_shape;
        for (const Box& part : split(box, chunk_shape.empty() ? cells_at_once : volume(box)))
          convert<Storage>(part, reinterpret_cast<T*>(to) + offset_in(box, part), threads);
      });
    });
  }

 private:
  template <class Storage, class T>
  void convert(const Box& box, T* to, int threads) {
    const std::vector<Storage> stored = read_values<Storage>(*original_, box, threads);
    const KeyFormat format = original_->description().key_format();
    const Packing packing = original_->description().packing.value_or(Packing{});
    const bool is_signed = format.type.kind == ElementType::Kind::signed_integer;
    const int64_t count = std::ssize(stored);
    const bool must_fit = sizeof(Storage) == 8 && format.type.is_integer() &&
                          !original_->description().packing && !original_->description().may_round;
    const bool has_marker = description().marker.has_value();
    int64_t changed = count;
#pragma omp parallel for num_threads(threads) reduction(min : changed)
    for (int64_t index = 0; index < count; ++index) {
      const Storage bits = stored[index];
      if constexpr (!std::is_same_v<T, int32_t>) {
        to[index] = missing_value<T>();
        if (format.is_missing(format.key(bits))) continue;
      }
      const auto with_sign = static_cast<std::make_signed_t<Storage>>(bits);
      if constexpr (std::is_floating_point_v<T>) {
        to[index] = static_cast<T>(packing.unpack(format.number(bits)));
        if (must_fit && !(is_signed ? fits_float64(with_sign) : fits_float64(bits)))
          changed = std::min(changed, index);
      } else {
        to[index] = is_signed ? static_cast<T>(with_sign) : static_cast<T>(bits);
        if (is_signed ? has_marker && is_missing(int64_t{to[index]}) : to[index] < 0)
          changed = std::min(changed, index);
      }
    }
    if (changed == count) return;
    const std::string place = fmt::format(
        "{}, row {}: {}", description().label, box.empty() ? 0 : cell_at(box, changed).front(),
        is_signed ? std::to_string(static_cast<int64_t>(stored[changed])) : std::to_string(stored[changed]));
    if (std::is_floating_point_v<T>)
      throw bad_input("{} would lose digits as float64", place) |
          Remedy{"numbers", "give {} to round it", description().name};
    throw bad_input("{} {}", place,
                    is_signed ? "cannot be told from the gaps around it" : "is past the largest int64") |
        Remedy{"missing", "if it stands for no value, name it with {}"};
  }

  ArrayPointer original_;
};

}  // namespace

Array::Description widened_description(Array::Description description, ElementType type) {
  if (description.marker) description.marker = missing_value<int64_t>();
  if (!type.is_integer()) description.marker.reset();
  description.type = type;
  description.packing.reset();
  description.has_default_marker = false;
  return description;
}

ArrayPointer widened(ArrayPointer array, ElementType type) {
  const Array::Description& stored = array->description();
  if (stored.type == type && !stored.packing && stored.marker == widened_description(stored, type).marker)
    return array;
  return std::make_unique<Widened>(std::move(array), type);
}

ArrayPointer widened(ArrayPointer array) {
  const Array::Description& stored = array->description();
  const bool fits_int32 = !stored.marker && (stored.type.bytes < 4 || stored.type == type_of<int32_t>);
  const ElementType type = stored.packing || !stored.type.is_integer() ? type_of<double>
                           : fits_int32                                ? type_of<int32_t>
                                                                       : type_of<int64_t>;
  return widened(std::move(array), type);
}

ElementType coordinate_type(const Array::Description& stored) {
  if (stored.type.bytes == 1 && !stored.marker && !stored.packing) return stored.type;
  const bool fits_float32 = !stored.packing && (stored.type.bytes <= 2 || stored.type == type_of<float>);
  return fits_float32 ? type_of<float> : type_of<double>;
}

ArrayPointer as_coordinates(ArrayPointer array) {
  const ElementType type = coordinate_type(array->description());
  return widened(std::move(array), type);
}

}  // namespace rankwise
