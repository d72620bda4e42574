#include "src/io/arrays/array_views.hpp"

#include <fmt/format.h>

#include <numeric>

#include "kernels/runtime/error.hpp"

namespace rankwise::io {
namespace {

using Description = Array::Description;

// Bounds the memory in which elements wait to be converted.
constexpr int64_t cells_at_once = int64_t{1} << 22;

Description cut(Description description, int64_t index, Range part) {
  Axis& axis = description.axes[index];
  description.shape[index] = part.size();
  axis.first += part.begin;
  for (Range& shard : index == 0 ? std::span(description.shards) : std::span<Range>()) {
    shard = Range{std::clamp(shard.begin, part.begin, part.end), std::clamp(shard.end, part.begin, part.end)}
                .shifted(-part.begin);
  }
  std::erase_if(axis.empty_rows,
                [&](int64_t row) { return row < axis.first || row >= axis.first + part.size(); });
  if (axis.coordinate) {
    std::visit(
        [&](auto& values) { values = std::vector(values.begin() + part.begin, values.begin() + part.end); },
        axis.coordinate->values);
  }
  return description;
}

class Sliced final : public Array {
 public:
  Sliced(ArrayPointer original, int64_t axis, Range part)
      : Array(cut(original->description(), axis, part)),
        original_(std::move(original)),
        axis_(axis),
        first_(part.begin) {}

  void read(const Box& box, std::byte* to, int threads) override {
    Box shifted = box;
    shifted[axis_] = box[axis_].shifted(first_);
    original_->read(shifted, to, threads);
  }

 private:
  ArrayPointer original_;
  int64_t axis_;
  int64_t first_;
};

Description along(Description description, int64_t axis, int64_t length) {
  description.shape[axis] = length;
  description.axes[axis].coordinate.reset();
  if (axis == 0) description.shards.clear();
  description.chunk_shape.clear();
  return description;
}

class Taken final : public Array {
 public:
  Taken(ArrayPointer original, int64_t axis, std::vector<int64_t> indices)
      : Array(along(original->description(), axis, std::ssize(indices))),
        original_(std::move(original)),
        axis_(axis),
        indices_(std::move(indices)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    StorageTypes::visit(description().key_format().storage_type(), [&]<class Storage>(Storage) {
      for (const Box& part : split(box, cells_at_once))
        gather(part, reinterpret_cast<Storage*>(to) + offset_in(box, part), threads);
    });
  }

 private:
  template <class Storage>
  void gather(const Box& box, Storage* to, int threads) {
    const std::span wanted = std::span(indices_).subspan(box[axis_].begin, box[axis_].size());
    Box source = box;
    const Range span = source[axis_] = {std::ranges::min(wanted), std::ranges::max(wanted) + 1};
    const std::vector<Storage> stored = read_values<Storage>(*original_, source, threads);
    const int64_t inner = strides_of(shape_of(box))[axis_];
    for (int64_t outer = 0; outer < volume(box) / inner / std::ssize(wanted); ++outer) {
      for (const int64_t index : wanted)
        to = std::copy_n(&stored[(outer * span.size() + index - span.begin) * inner], inner, to);
    }
  }

  ArrayPointer original_;
  int64_t axis_;
  std::vector<int64_t> indices_;
};

Description add_rows(Description description, const std::vector<int64_t>& rows) {
  const Axis stored{.name = "", .empty_rows = rows, .lacks_empty_rows = true};
  for (Range& shard : description.shards) {
    for (int64_t* const border : {&shard.begin, &shard.end})
      *border = *border == 0 ? 0 : stored.number(*border);
  }
  description.shape.front() += std::ssize(rows);
  description.axes.front().empty_rows = rows;
  description.axes.front().coordinate.reset();
  if (!description.chunk_shape.empty() && description.chunk_shape.front() > 1)
    description.chunk_shape.clear();
  return description;
}

class WithMissingRows final : public Array {
 public:
  WithMissingRows(ArrayPointer original, const std::vector<int64_t>& rows)
      : Array(add_rows(original->description(), rows)), original_(std::move(original)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    const std::vector<int64_t>& gaps = description().axes.front().empty_rows;
    const auto first = std::ranges::lower_bound(gaps, box[0].begin);
    const auto last = std::ranges::lower_bound(gaps, box[0].end);
    Box stored = box;
    stored[0] = {box[0].begin - (first - gaps.begin()), box[0].end - (last - gaps.begin())};
    if (!stored[0].empty()) original_->read(stored, to, threads);

    // From the last gap up, the rows below each move down to their places.
    const KeyFormat format = description().key_format();
    StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
      const int64_t width = volume(box) / box[0].size();
      const auto row = [&](int64_t number) {
        return reinterpret_cast<Storage*>(to) + (number - box[0].begin) * width;
      };
      int64_t end = box[0].end;
      for (auto gap = last; gap != first; end = *gap) {
        const int64_t shift = gap-- - first;
        std::copy_backward(row(*gap + 1 - shift), row(end - shift), row(end));
        std::fill_n(row(*gap), width, format.bits<Storage>(last_key<KeyOf<Storage>>));
      }
    });
  }

 private:
  ArrayPointer original_;
};

template <class T>
std::vector<T> in_order(const std::vector<T>& axes, const std::vector<int64_t>& order) {
  std::vector<T> ordered(axes.empty() ? 0 : order.size());
  for (size_t axis = 0; axis < ordered.size(); ++axis) ordered[axis] = axes[order[axis]];
  return ordered;
}

Description permute(Description description, const std::vector<int64_t>& order) {
  description.shape = in_order(description.shape, order);
  description.axes = in_order(description.axes, order);
  description.chunk_shape = in_order(description.chunk_shape, order);
  if (order.front() != 0) description.shards.clear();
  return description;
}

Description repeat(const Description& original, const Shape& shape, const std::vector<int64_t>& axes) {
  Description description = original;
  description.shape = shape;
  description.axes.assign(shape.size(), {});
  description.row_axis = axes[original.row_axis];
  description.chunk_shape = original.chunk_shape.empty() ? Shape() : Shape(shape.size(), 1);
  if (axes.front() != 0) description.shards.clear();
  for (size_t own = 0; own < axes.size(); ++own) {
    description.axes[axes[own]] = original.axes[own];
    if (!original.chunk_shape.empty()) description.chunk_shape[axes[own]] = original.chunk_shape[own];
  }
  return description;
}

class Broadcast final : public Array {
 public:
  Broadcast(ArrayPointer original, const Shape& shape, std::vector<int64_t> axes)
      : Array(repeat(original->description(), shape, axes)),
        original_(std::move(original)),
        axes_(std::move(axes)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    const int64_t element_bytes = description().type.bytes;
    const Box source = in_order(box, axes_);
    std::vector<std::byte> stored(volume(source) * element_bytes);
    original_->read(source, stored.data(), threads);
    Shape strides(box.size());
    for (size_t own = 0; own < axes_.size(); ++own) strides[axes_[own]] = strides_of(shape_of(source))[own];
    const std::vector<Box> parts = split(box, cells_at_once / 16);
#pragma omp parallel for num_threads(threads) if (parts.size() > 1)
    for (const Box& part : parts) {
      copy_cells({to + offset_in(box, part) * element_bytes, strides_of(shape_of(box))},
                 {stored.data() + offset_in(source, in_order(part, axes_)) * element_bytes, strides},
                 shape_of(part), element_bytes);
    }
  }

 private:
  ArrayPointer original_;
  std::vector<int64_t> axes_;
};

class Permuted final : public Array {
 public:
  Permuted(ArrayPointer original, const std::vector<int64_t>& order)
      : Array(permute(original->description(), order)),
        original_(std::move(original)),
        order_(order),
        inverse_(order.size()) {
    for (int64_t axis = 0; axis < std::ssize(order); ++axis) inverse_[order[axis]] = axis;
  }

  void read(const Box& box, std::byte* to, int threads) override {
    const int64_t element_bytes = description().type.bytes;
    std::vector<std::byte> stored;
    for (const Box& source :
         split(in_order(box, inverse_), cells_at_once, original_->description().chunk_shape)) {
      stored.resize(volume(source) * element_bytes);
      original_->read(source, stored.data(), threads);
      const Box part = in_order(source, order_);
      copy_cells({to + offset_in(box, part) * element_bytes, strides_of(shape_of(box))},
                 {stored.data(), in_order(strides_of(shape_of(source)), order_)}, shape_of(part),
                 element_bytes);
    }
  }

 private:
  ArrayPointer original_;
  std::vector<int64_t> order_;
  std::vector<int64_t> inverse_;
};

template <class T>
std::vector<T> replacing(std::vector<T> all, Range axes, const std::vector<T>& others) {
  all.insert(all.erase(all.begin() + axes.begin, all.begin() + axes.end), others.begin(), others.end());
  return all;
}

Shape sizes_of(const Description& description, Range axes) {
  return {description.shape.begin() + axes.begin, description.shape.begin() + axes.end};
}

Description merge(Description description, Range axes) {
  const Shape sizes = sizes_of(description, axes);
  const int64_t stride = axes.empty() ? 0 : strides_of(sizes).front();
  description.axes = replacing(description.axes, axes,
                               {Axis{"", axes.empty() ? 0 : description.axes[axes.begin].first * stride}});
  description.shape = replacing(description.shape, axes, {volume(sizes)});
  if (!description.chunk_shape.empty())
    description.chunk_shape = replacing(description.chunk_shape, axes,
                                        {axes.empty() ? 1 : description.chunk_shape[axes.begin] * stride});
  if (axes.begin == 0 && axes.empty()) description.shards.clear();
  for (Range& shard : axes.begin == 0 ? std::span(description.shards) : std::span<Range>())
    shard = {shard.begin * stride, shard.end * stride};
  description.row_axis = axes.begin;
  if (!description.column_names.empty()) description.name = "all";
  description.column_names.clear();
  return description;
}

class Merged final : public Array {
 public:
  Merged(ArrayPointer original, Range axes)
      : Array(merge(original->description(), axes)), original_(std::move(original)), axes_(axes) {}

  void read(const Box& box, std::byte* to, int threads) override {
    const int64_t axis = axes_.begin;
    Box part = box;
    part[axis].end = box[axis].begin;
    for (const Box& cells : boxes_of(box[axis], sizes_of(original_->description(), axes_))) {
      part[axis] = {part[axis].end, part[axis].end + volume(cells)};
      read_into(*original_, replacing(box, {axis, axis + 1}, cells), to, box, part, threads);
    }
  }

 private:
  ArrayPointer original_;
  Range axes_;
};

/// The description has the axes of the original, perhaps less a last one of length 1.
class Redescribed final : public Array {
 public:
  Redescribed(std::shared_ptr<Array> original, Description description)
      : Array(std::move(description)), original_(std::move(original)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    Box own = box;
    own.resize(original_->description().shape.size(), {0, 1});
    original_->read(own, to, threads);
  }

 private:
  std::shared_ptr<Array> original_;
};

}  // namespace

ElementType common_type(const std::vector<Description>& arrays) {
  const bool fit = std::ranges::all_of(arrays, [](const Description& each) {
    return each.type.is_integer() && each.type != type_of<uint64_t> && !each.packing;
  });
  return fit ? type_of<int64_t> : type_of<double>;
}

bool are_stored_alike(const Description& a, const Description& b) {
  const auto terms = [](const Description& each) {
    const Packing packing = each.packing.value_or(Packing{});
    return std::tuple(each.type, each.marker, each.packing.has_value(), packing.scale, packing.offset,
                      std::signbit(packing.offset));
  };
  return terms(a) == terms(b);
}

ArrayPointer redescribed(ArrayPointer array, Description description) {
  return std::make_unique<Redescribed>(std::move(array), std::move(description));
}

ArrayPointer shared(std::shared_ptr<Array> array) {
  Description description = array->description();
  return std::make_unique<Redescribed>(std::move(array), std::move(description));
}

ArrayPointer broadcast(ArrayPointer array, const Shape& shape, const std::vector<int64_t>& axes) {
  if (axes.size() == shape.size() && std::ranges::is_sorted(axes)) return array;
  return std::make_unique<Broadcast>(std::move(array), shape, axes);
}

ArrayPointer sliced(ArrayPointer array, int64_t axis, Range part) {
  return std::make_unique<Sliced>(std::move(array), axis, part);
}

ArrayPointer taken(ArrayPointer array, int64_t axis, std::vector<int64_t> indices) {
  return std::make_unique<Taken>(std::move(array), axis, std::move(indices));
}

ArrayPointer with_missing_rows(ArrayPointer array, const std::vector<int64_t>& rows) {
  return rows.empty() ? std::move(array) : std::make_unique<WithMissingRows>(std::move(array), rows);
}

ArrayPointer without_empty_rows(ArrayPointer array, Axis axis) {
  if (axis.empty_rows.empty()) return array;
  axis.lacks_empty_rows = true;
  Description description = array->description();
  std::vector<int64_t> rows(description.shape.front() - axis.empty_rows.size());
  for (int64_t row = 0; row < std::ssize(rows); ++row) rows[row] = axis.number(row) - axis.first;
  description = along(std::move(description), 0, std::ssize(rows));
  const auto kept_above = [&](int64_t row) { return std::ranges::lower_bound(rows, row) - rows.begin(); };
  for (const Range shard : array->description().shards)
    description.shards.push_back({kept_above(shard.begin), kept_above(shard.end)});
  axis.coordinate.reset();
  description.axes.front() = std::move(axis);
  return redescribed(taken(std::move(array), 0, std::move(rows)), std::move(description));
}

ArrayPointer permuted(ArrayPointer array, const std::vector<int64_t>& order) {
  return std::ranges::is_sorted(order) ? std::move(array)
                                       : std::make_unique<Permuted>(std::move(array), order);
}

ArrayPointer transposed(ArrayPointer array) {
  std::vector<int64_t> order(array->description().shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  return permuted(std::move(array), order);
}

ArrayPointer merged(ArrayPointer array, Range axes) {
  return axes.size() == 1 ? std::move(array) : std::make_unique<Merged>(std::move(array), axes);
}

ArrayPointer flattened(ArrayPointer array) {
  const Range axes{0, std::ssize(array->description().shape)};
  return merged(std::move(array), axes);
}

ArrayPointer squeezed(ArrayPointer array) {
  const Shape& shape = array->description().shape;
  return shape.size() == 2 && std::ranges::count(shape, 1) > 0 ? flattened(std::move(array))
                                                               : std::move(array);
}

ArrayPointer without_last_axis(ArrayPointer array) {
  Description description = array->description();
  description.shape.pop_back();
  description.axes.pop_back();
  description.chunk_shape.clear();
  return redescribed(std::move(array), std::move(description));
}

void read_into(Array& array, const Box& from, std::byte* to, const Box& box, const Box& part, int threads) {
  const int64_t element_bytes = array.description().type.bytes;
  Box last = part;
  for (Range& along : last) along.begin = along.end - 1;
  if (offset_in(box, last) - offset_in(box, part) + 1 == volume(part))
    return array.read(from, to + offset_in(box, part) * element_bytes, threads);
  std::vector<std::byte> stored(volume(part) * element_bytes);
  array.read(from, stored.data(), threads);
  copy_overlap(to, box, stored.data(), part, element_bytes);
}

}  // namespace rankwise::io
