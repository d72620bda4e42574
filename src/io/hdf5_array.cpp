#include "src/io/hdf5_array.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "src/io/array_views.hpp"
#include "src/io/dense_file.hpp"
#include "src/io/hdf5_chunks.hpp"
#include "src/io/markers.hpp"
#include "src/io/numbers.hpp"

namespace rankwise::io {
namespace {

using hdf5::check;
using hdf5::Dataset;
using hdf5::Handle;

// Every rank holds the coordinates whole, so longer ones are not carried into results.
constexpr int64_t longest_coordinate = int64_t{1} << 24;

/// Empty unless the dataset has chunks, and filters too if `only_filtered`.
Shape chunk_shape(const Dataset& dataset, bool only_filtered) {
  const Handle creation(H5Dget_create_plist(dataset.handle));
  if (check(H5Pget_layout(creation)) != H5D_CHUNKED ||
      (only_filtered && check(H5Pget_nfilters(creation)) == 0))
    return {};
  std::vector<hsize_t> shape(dataset.shape.size());
  check(H5Pget_chunk(creation, static_cast<int>(shape.size()), shape.data()));
  return {shape.begin(), shape.end()};
}

std::optional<DenseFile> find_dense_file(const Dataset& dataset, ElementType type) {
  const Handle creation(H5Dget_create_plist(dataset.handle));
  const Handle file(H5Iget_file_id(dataset.handle));
  const Handle access(H5Fget_access_plist(file));
  if (check(H5Pget_layout(creation)) != H5D_CONTIGUOUS || check(H5Pget_external_count(creation)) != 0 ||
      H5Pget_driver(access) != H5FD_SEC2 || H5Dget_storage_size(dataset.handle) == 0) {
    return std::nullopt;
  }
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(file, access, &descriptor));
  return DenseFile{dataset.label, *static_cast<int*>(descriptor),
                   static_cast<int64_t>(H5Dget_offset(dataset.handle)), dataset.shape, type.bytes};
}

/// Elements that need no conversion are read past the library where their layout allows it.
class Hdf5Array final : public Array {
 public:
  Hdf5Array(Dataset dataset, const Description& description, Markers markers)
      : Array(description),
        dataset_(std::move(dataset)),
        memory_type_(hdf5::native_type(*dataset_.element_type())),
        markers_(std::move(markers)) {
    if (check(H5Tequal(Handle(H5Dget_type(dataset_.handle)), memory_type_)) == 0) return;
    dense_ = find_dense_file(dataset_, description.type);
    if (!description.grain.empty())
      chunks_ = hdf5::DeflatedChunks::of(dataset_.handle, description.grain, description.type.bytes);
  }

  void read(const Box& box, std::byte* to, int threads) override {
    if (dense_) {
      dense_->read(box, to, threads);
    } else {
      hdf5::reading(dataset_.label, [&] {
        for (const Box& part : chunks_ ? chunks_->read(box, to, threads) : parts_for_library(box))
          read_by_library(part, box, to);
      });
    }
    markers_.apply(to, volume(box), threads);
  }

 private:
  /// The library keeps kilobytes for each chunk that one call touches.
  std::vector<Box> parts_for_library(const Box& box) const {
    constexpr int64_t most_chunks = 1024;
    const Shape chunk = chunk_shape(dataset_, false);
    if (chunk.empty()) return {box};
    std::vector<Box> parts = split(tiles_touching(box, chunk), most_chunks);
    for (Box& part : parts) part = overlap(cells_of_tiles(part, chunk), box);
    return parts;
  }

  void read_by_library(const Box& part, const Box& box, std::byte* to) const {
    Box in_memory = part;
    for (size_t axis = 0; axis < box.size(); ++axis) in_memory[axis] = part[axis].shifted(-box[axis].begin);
    check(H5Dread(dataset_.handle, memory_type_, hdf5::select_box(shape_of(box), in_memory),
                  hdf5::select_box(dataset_.shape, part), H5P_DEFAULT, to));
  }

  Dataset dataset_;
  hid_t memory_type_;
  Markers markers_;
  std::optional<DenseFile> dense_;
  std::optional<hdf5::DeflatedChunks> chunks_;
};

std::optional<Packing> packing_of(const Dataset& dataset) {
  const auto scale = dataset.number_attribute("scale_factor");
  const auto offset = dataset.number_attribute("add_offset");
  if (scale.empty() && offset.empty()) return std::nullopt;
  Packing packing;
  if (!scale.empty()) packing.scale = static_cast<double>(scale.front());
  if (!offset.empty()) packing.offset = static_cast<double>(offset.front());
  if (!std::isfinite(packing.scale) || !std::isfinite(packing.offset))
    throw bad_input("{} has a scale_factor or add_offset that is not finite", dataset.label);
  return packing;
}

ArrayPointer open_numbers(Dataset dataset, const ReadOptions& options, std::vector<Axis> axes,
                          int64_t row_axis) {
  std::optional<ElementType> type = dataset.element_type();
  if (!type) throw bad_input("{} does not hold integers or floats of up to 64 bits", dataset.label);
  const bool is_reinterpreted = type->kind == ElementType::Kind::signed_integer &&
                                boost::iequals(dataset.text_attribute("_Unsigned"), "true");
  if (is_reinterpreted) type->kind = ElementType::Kind::unsigned_integer;

  std::vector<long double> numbers = dataset.number_attribute("_FillValue");
  std::ranges::copy(dataset.number_attribute("missing_value"), std::back_inserter(numbers));
  if (const auto number = parse_number<long double>(dataset.text_attribute("missing_value")))
    numbers.push_back(*number);
  const Markers markers(*type, numbers, options, is_reinterpreted);
  const Array::Description description{.label = dataset.label,
                                       .name = dataset.name,
                                       .shape = dataset.shape,
                                       .type = *type,
                                       .marker = markers.remaining(),
                                       .packing = packing_of(dataset),
                                       .units = dataset.text_attribute("units"),
                                       .calendar = dataset.text_attribute("calendar"),
                                       .axes = std::move(axes),
                                       .row_axis = row_axis,
                                       .grain = chunk_shape(dataset, true)};
  return std::make_unique<Hdf5Array>(std::move(dataset), description, markers);
}

std::optional<Coordinate> read_coordinate(Dataset scale, int64_t length) {
  if (scale.is_bare_dimension() || scale.shape != Shape{length} || length > longest_coordinate) return {};
  Coordinate coordinate;
  for (const char* name : {"units", "calendar", "standard_name", "long_name", "axis", "positive"})
    coordinate.attributes[name] = scale.text_attribute(name);
  if (scale.holds_text()) {
    coordinate.values = hdf5::read_texts(scale.handle);
  } else if (scale.element_type()) {
    ArrayPointer numbers = open_numbers(std::move(scale), {}, {{}}, 0);
    const ElementType type = common_type({numbers->description()});
    TypeSet<int64_t, double>::visit(type, [&]<class T>(T) {
      coordinate.values = read_values<T>(*widened(std::move(numbers), type), {{0, length}}, 1);
    });
  } else {
    return {};
  }
  return coordinate;
}

}  // namespace

ArrayPointer hdf5_array(Dataset dataset, const ReadOptions& options) {
  return hdf5::reading(std::string(dataset.label), [&] {
    if (!dataset.text_attribute("MATLAB_class").empty()) {
      throw bad_input(
          "{} is MATLAB's, which stores arrays transposed; write it with h5create and h5write, transposed",
          dataset.label);
    }
    std::vector<Axis> axes = hdf5_axes(dataset);
    const auto time = std::ranges::find(axes, true, &Axis::is_time);
    const int64_t row_axis = time == axes.end() ? 0 : time - axes.begin();
    return open_numbers(std::move(dataset), options, std::move(axes), row_axis);
  });
}

std::vector<Axis> hdf5_axes(const Dataset& dataset) {
  std::vector<Axis> axes;
  for (unsigned axis = 0; axis < dataset.shape.size(); ++axis) {
    axes.push_back({dataset.axis_label(axis)});
    std::optional<Dataset> scale = dataset.scale(axis);
    if (!scale) continue;
    axes.back().is_time = are_time_units(scale->text_attribute("units"));
    axes.back().name = scale->name.substr(scale->name.rfind('/') + 1);
    axes.back().coordinate = read_coordinate(std::move(*scale), dataset.shape[axis]);
  }
  return axes;
}

}  // namespace rankwise::io
