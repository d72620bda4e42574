#include "src/core/patch.hpp"

#include <new>

#include "kernels/runtime/error.hpp"

namespace rankwise {
namespace {

// What passes between the host and a GPU at a time, if it must first be made dense.
constexpr int64_t crossing_bytes = 16 << 20;
constexpr int64_t bytes_per_thread = 1 << 20;

/// `part` counts from `cells`.
template <class Byte>
Strided<Byte> part_of(Strided<Byte> cells, const Box& part, int64_t element_bytes) {
  for (size_t axis = 0; axis < part.size(); ++axis)
    cells.address += part[axis].begin * cells.strides[axis] * element_bytes;
  return cells;
}

Box relative_to(const Box& outer, Box part) {
  for (size_t axis = 0; axis < part.size(); ++axis) part[axis] = part[axis].shifted(-outer[axis].begin);
  return part;
}

bool is_dense(const Shape& strides, const Shape& shape) {
  const Shape dense = strides_of(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

/// Copies between places of any strides and locations.
struct CellCopier {
  using To = Strided<std::byte>;
  using From = Strided<const std::byte>;

  Stream& stream;
  int64_t element_bytes;

  void within(Location location, const To& to, const From& from, const Shape& shape) const {
    if (location == Location::gpu) return copy_strided(stream, to, from, shape, element_bytes);
    const std::vector<Box> parts = split(whole(shape), bytes_per_thread / element_bytes);
#pragma omp parallel for num_threads(stream.threads()) if (parts.size() > 1)
    for (const Box& part : parts) {
      copy_cells(part_of(to, part, element_bytes), part_of(from, part, element_bytes), shape_of(part),
                 element_bytes);
    }
  }

  void across(const To& to, Location to_location, const From& from, Location from_location,
              const Shape& shape) const {
    const auto scratch = [&](bool is_needed, Location location) {
      const int64_t bytes = std::min(crossing_bytes, volume(shape) * element_bytes);
      return is_needed ? allocate_owned(stream, bytes, location) : Allocation();
    };
    const Allocation packed = scratch(!is_dense(from.strides, shape), from_location);
    const Allocation arrived = scratch(!is_dense(to.strides, shape), to_location);
    const auto cross = to_location == Location::gpu ? &Stream::send : &Stream::fetch;
    for (const Box& part : split(whole(shape), crossing_bytes / element_bytes)) {
      const Shape sizes = shape_of(part);
      const To target = part_of(to, part, element_bytes);
      const From origin = part_of(from, part, element_bytes);
      if (packed) within(from_location, {packed.get(), strides_of(sizes)}, origin, sizes);
      (stream.*cross)(arrived ? arrived.get() : target.address, packed ? packed.get() : origin.address,
                      volume(sizes) * element_bytes);
      if (arrived) within(to_location, target, {arrived.get(), strides_of(sizes)}, sizes);
    }
  }
};

}  // namespace

std::byte* Patch::find_dense(const Box& part) const {
  if (!row_shape.empty() || overlap(part, box) != part || !is_dense(strides, shape_of(part))) return nullptr;
  return part_of<std::byte>({address, strides}, relative_to(box, part), element_bytes).address;
}

void copy_overlap(Stream& stream, const Patch& to, const Patch& from) {
  const Box common = overlap(to.box, from.box);
  if (volume(common) == 0) return;
  const CellCopier copier{stream, to.element_bytes};
  const auto copy = [&](const CellCopier::To& target, const Box& part) {
    const auto origin = part_of<const std::byte>({from.address, from.strides}, part, to.element_bytes);
    if (to.location != from.location)
      return copier.across(target, to.location, origin, from.location, shape_of(part));
    if (target.address != origin.address) copier.within(to.location, target, origin, shape_of(part));
  };
  auto target = part_of<std::byte>({to.address, to.strides}, relative_to(to.box, common), to.element_bytes);
  const Box wanted = relative_to(from.box, common);
  if (from.row_shape.empty()) return copy(target, wanted);

  // A run of the rows is a few boxes of the axes that count them.
  for (Box part : boxes_of(wanted.front(), from.row_shape)) {
    const int64_t rows = volume(part);
    target.strides = strides_of(shape_of(part));
    for (int64_t& stride : target.strides) stride *= to.strides.front();
    target.strides.insert(target.strides.end(), to.strides.begin() + 1, to.strides.end());
    part.insert(part.end(), wanted.begin() + 1, wanted.end());
    copy(target, part);
    target.address += rows * to.strides.front() * to.element_bytes;
  }
}

Allocation allocate_owned(Stream& stream, int64_t bytes, Location location) {
  try {
    return location == location_of(stream) ? stream.allocate_lasting(bytes)
                                           : make_cpu_stream(1)->allocate(bytes);
  } catch (const std::bad_alloc&) {
    throw out_of_resources("the {} has no room for {} of a result, or of a copy of the input",
                           location == Location::gpu ? "GPU" : "host", readable_bytes(bytes));
  }
}

}  // namespace rankwise
