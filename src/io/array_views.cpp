#include "src/io/array_views.hpp"

#include <fmt/format.h>

#include "kernels/primitives/missing.hpp"
#include "kernels/runtime/error.hpp"

namespace rankwise::io {
namespace {

using Description = Array::Description;

// Bounds the memory in which elements wait to be converted.
constexpr int64_t cells_at_once = int64_t{1} << 24;

Description widen(Description description, ElementType type) {
  if (description.marker) description.marker = missing_value<int64_t>();
  if (!type.is_integer()) description.marker.reset();
  description.type = type;
  description.packing.reset();
  return description;
}

class Widened final : public Array {
 public:
  Widened(ArrayPointer original, ElementType type)
      : Array(widen(original->description(), type)), original_(std::move(original)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    StorageTypes::visit(original_->description().key_format().storage_type(), [&]<class Storage>(Storage) {
      TypeSet<int32_t, int64_t, double>::visit(description().type, [&]<class T>(T) {
        const Shape& grain = description().grain;
        for (const Box& part : split(box, grain.empty() ? cells_at_once : volume(box)))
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
    int64_t too_large = count;
#pragma omp parallel for num_threads(threads) reduction(min : too_large)
    for (int64_t index = 0; index < count; ++index) {
      const Storage bits = stored[index];
      if constexpr (sizeof(T) == 8) {
        to[index] = missing_value<T>();
        if (format.is_missing(format.key(bits))) continue;
      }
      if constexpr (std::is_floating_point_v<T>) {
        to[index] = packing.unpack(format.number(bits));
      } else {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number here
        to[index] =
            is_signed ? static_cast<T>(static_cast<std::make_signed_t<Storage>>(bits)) : static_cast<T>(bits);
        if (!is_signed && to[index] < 0) too_large = std::min(too_large, index);
      }
    }
    if (too_large == count) return;
    throw bad_input(
        "{}, row {}: {} is past the largest int64; if it stands for no value, name it with --missing",
        description().label, cell_at(box, too_large).front(), stored[too_large]);
  }

  ArrayPointer original_;
};

Description cut(Description description, Range rows) {
  Axis& axis = description.axes[description.row_axis];
  description.shape[description.row_axis] = rows.size();
  axis.first += rows.begin;
  if (axis.coordinate) {
    std::visit(
        [&](auto& values) { values = std::vector(values.begin() + rows.begin, values.begin() + rows.end); },
        axis.coordinate->values);
  }
  return description;
}

class SomeRows final : public Array {
 public:
  SomeRows(ArrayPointer original, Range rows)
      : Array(cut(original->description(), rows)), original_(std::move(original)), first_(rows.begin) {}

  void read(const Box& box, std::byte* to, int threads) override {
    Box shifted = box;
    shifted[description().row_axis] = box[description().row_axis].shifted(first_);
    original_->read(shifted, to, threads);
  }

 private:
  ArrayPointer original_;
  int64_t first_;
};

Description flatten(Description description) {
  const int64_t per_index = description.shape.empty() ? 1 : strides_of(description.shape).front();
  description.axes = {{"", description.axes.empty() ? 0 : description.axes.front().first * per_index}};
  description.shape = {volume(description.shape)};
  description.row_axis = 0;
  if (!description.column_names.empty()) description.name = "all";
  description.column_names.clear();
  if (!description.grain.empty()) description.grain = {description.grain.front() * per_index};
  return description;
}

class Flattened final : public Array {
 public:
  explicit Flattened(ArrayPointer original)
      : Array(flatten(original->description())), original_(std::move(original)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    for (const Box& part : boxes_of(box.front(), original_->description().shape)) {
      original_->read(part, to, threads);
      to += volume(part) * description().type.bytes;
    }
  }

 private:
  ArrayPointer original_;
};

class SideBySide final : public Array {
 public:
  SideBySide(Description description, std::vector<ArrayPointer> columns)
      : Array(std::move(description)), columns_(std::move(columns)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    const int64_t element_bytes = description().type.bytes;
    std::vector<std::byte> values;
    for (const Box& rows : split({box[0]}, cells_at_once)) {
      values.resize(volume(rows) * element_bytes);
      for (int64_t column = box[1].begin; column < box[1].end; ++column) {
        columns_[column]->read(rows, values.data(), threads);
        copy_overlap(to, box, values.data(), {rows[0], {column, column + 1}}, element_bytes);
      }
    }
  }

 private:
  std::vector<ArrayPointer> columns_;
};

}  // namespace

ElementType common_type(const std::vector<Description>& arrays) {
  const bool fit = std::ranges::all_of(arrays, [](const Description& each) {
    return each.type.is_integer() && each.type != type_of<uint64_t> && !each.packing;
  });
  return fit ? type_of<int64_t> : type_of<double>;
}

ArrayPointer widened(ArrayPointer array, ElementType type) {
  const Description& stored = array->description();
  if (stored.type == type && !stored.packing && stored.marker == widen(stored, type).marker) return array;
  return std::make_unique<Widened>(std::move(array), type);
}

ArrayPointer widened(ArrayPointer array) {
  const Description& stored = array->description();
  const bool fits_int32 = !stored.marker && (stored.type.bytes < 4 || stored.type == type_of<int32_t>);
  const ElementType type = stored.packing || !stored.type.is_integer() ? type_of<double>
                           : fits_int32                                ? type_of<int32_t>
                                                                       : type_of<int64_t>;
  return widened(std::move(array), type);
}

ArrayPointer with_rows(ArrayPointer array, Range rows) {
  return std::make_unique<SomeRows>(std::move(array), rows);
}

ArrayPointer flattened(ArrayPointer array) { return std::make_unique<Flattened>(std::move(array)); }

ArrayPointer side_by_side(const std::string& label, std::vector<ArrayPointer> columns) {
  const Description first = columns.front()->description();
  std::vector<Description> stored;
  for (const ArrayPointer& column : columns) {
    const Description& each = stored.emplace_back(column->description());
    if (each.shape.size() != 1)
      throw bad_input("{} has {} axes, but datasets side by side must each have one", each.label,
                      each.shape.size());
    if (each.shape != first.shape) {
      throw bad_input("{} has {} rows and {} has {}, but datasets side by side must be of one length",
                      first.label, first.shape[0], each.label, each.shape[0]);
    }
  }
  const bool are_alike = std::ranges::all_of(stored, [&](const Description& each) {
    return each.type == first.type && each.marker == first.marker && !each.packing;
  });

  Description table{label, first.name, {first.shape[0], std::ssize(columns)}, first.type};
  table.axes = {first.axes[0], {"column"}};
  table.units = first.units;
  for (ArrayPointer& column : columns) {
    if (!are_alike) column = widened(std::move(column), common_type(stored));
    const Description& each = column->description();
    table.type = each.type;
    if (each.marker) table.marker = each.marker;
    if (each.units != table.units) table.units.clear();
    table.column_names.push_back(each.name);
  }
  return std::make_unique<SideBySide>(std::move(table), std::move(columns));
}

}  // namespace rankwise::io
