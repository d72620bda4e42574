// The root first makes the whole file alone, because the MPI driver cannot write text of variable length.
// All ranks then open it together and fill their own parts. Those writes are independent: collective ones
// can corrupt data in Open MPI before 4.1.7 and 5.0.6.
#include "src/io/writing/hdf5_writer.hpp"

#include <hdf5_hl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <boost/locale/encoding_utf.hpp>

#include "build_info.hpp"
#include "kernels/primitives/columns.hpp"
#include "src/io/datasets/dataset.hpp"

namespace rankwise::io {
namespace {

using hdf5::check;
using hdf5::Handle;

constexpr int64_t most_bytes_per_call = int64_t{1} << 29;
constexpr hsize_t page_bytes = 4096;
constexpr int64_t long_run_bytes = 1 << 19;

/// So many cells of `box` follow one another in an array of `shape`.
int64_t cells_in_a_run(const Box& box, const Shape& shape) {
  int64_t cells = 1;
  for (size_t axis = box.size(); axis-- > 0;) {
    cells *= box[axis].size();
    if (box[axis].size() < shape[axis]) break;
  }
  return cells;
}

template <class Write>
void writing(const std::string& path, Write write) {
  try {
    write();
  } catch (const hdf5::Error& error) {
    throw fault("cannot write {}: {}", path, error.what());
  }
}

void set_attribute(hid_t object, const char* name, hid_t type, const void* value, const Shape& shape = {}) {
  Handle attribute(H5Acreate2(object, name, type, hdf5::make_space(shape), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
  attribute.close();
}

void set_text_attribute(hid_t object, const char* name, const std::string& text) {
  if (text.empty()) return;
  const Handle type = hdf5::text_type();
  const std::string valid = boost::locale::conv::utf_to_utf<char>(text);  // or readers would refuse the file
  const char* letters = valid.c_str();
  set_attribute(object, name, type, &letters);
}

/// Tools such as CDO take NaN for a value unless they are told otherwise.
void declare_nan(hid_t dataset, ElementType type) {
  const uint64_t bits = type.bytes == 8 ? 0x7FF8'0000'0000'0000 : type.bytes == 4 ? 0x7FC0'0000 : 0x7E00;
  set_attribute(dataset, "_FillValue", hdf5::native_type(type), &bits);
}

/// With the attributes that name its auxiliary coordinates and its grid mapping.
LargeDataset on_its_grid(LargeDataset large, const FileLayout& layout) {
  const auto is_own = [&](const std::string& axis) {
    return std::ranges::any_of(large.dimensions,
                               [&](const auto& dimension) { return dimension.first == axis; });
  };
  for (const AuxiliaryCoordinate& auxiliary : layout.auxiliaries) {
    std::string& names = large.attributes["coordinates"];
    if (std::ranges::all_of(auxiliary.axes, is_own)) names += (names.empty() ? "" : " ") + auxiliary.name;
  }
  if (layout.grid_mapping && large.dimensions.size() > 1)
    large.attributes["grid_mapping"] = layout.grid_mapping->name;
  return large;
}

/// The file with everything but the values of its large datasets.
class Skeleton {
 public:
  Skeleton(const std::string& path, int32_t format, const std::string& command_line) {
    const Handle access = hdf5::file_access();
    check(H5Pset_alignment(access, hsize_t{1} << 20, page_bytes));
    // netCDF lists variables in the order of their creation, and will not amend a file that lacks it.
    const Handle creation(H5Pcreate(H5P_FILE_CREATE));
    check(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    file_ = Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access));
    set_attribute(file_, "format_version", H5T_NATIVE_INT32, &format);
    set_text_attribute(file_, "rankwise_version", version);
    set_text_attribute(file_, "command_line", command_line);
  }

  /// Opens a finished file again, for a further dataset.
  Skeleton(Handle file, const LargeDataset& frame) : file_(std::move(file)) {
    for (const auto& [name, size] : frame.dimensions) {
      if (check(H5Lexists(file_, name.c_str(), H5P_DEFAULT)) > 0)
        datasets_[name] = Handle(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    }
  }

  void add(const FileLayout& layout) {
    for (const auto& [name, text] : layout.texts) set_text_attribute(file_, name.c_str(), text);
    for (const auto& [name, number] : layout.numbers)
      set_attribute(file_, name.c_str(), H5T_NATIVE_INT64, &number);
    for (const SmallDataset& small : layout.small) add(small);
    for (const AuxiliaryCoordinate& auxiliary : layout.auxiliaries) add(auxiliary);
    if (layout.grid_mapping) add(*layout.grid_mapping);
    for (const LargeDataset& large : layout.large) add(on_its_grid(large, layout));
  }

  void add(const AuxiliaryCoordinate& auxiliary) {
    LargeDataset frame{auxiliary.name, {}, {}, auxiliary.attributes};
    for (size_t axis = 0; axis < auxiliary.axes.size(); ++axis)
      frame.dimensions.emplace_back(auxiliary.axes[axis], auxiliary.shape[axis]);
    std::visit([&](const auto& values) { add_values(frame, values); }, auxiliary.read());
  }

  void add(const GridMapping& mapping) {
    add_values({mapping.name, {}, {}, mapping.texts}, std::vector<int32_t>{0});
    for (const auto& [name, numbers] : mapping.numbers)
      set_attribute(datasets_.at(mapping.name), name.c_str(), H5T_NATIVE_DOUBLE, numbers.data(),
                    {std::ssize(numbers)});
  }

  void add(const SmallDataset& small) {
    const LargeDataset frame{small.name, {{small.dimension, length(small.values)}}, {}, small.attributes};
    std::visit([&](const auto& values) { add_values(frame, values); }, small.values);
  }

  void add(const LargeDataset& large) {
    const hid_t type = hdf5::native_type(large.type);
    const hid_t dataset = create(large, type);

    static_assert(std::endian::native == std::endian::little, "a narrow integer is the start of a wide one");
    if (large.fill_value) set_attribute(dataset, "_FillValue", type, &*large.fill_value);
    if (!large.type.is_integer()) declare_nan(dataset, large.type);
    for (const auto& [name, number] : large.numbers)
      set_attribute(dataset, name.c_str(), H5T_NATIVE_DOUBLE, &number);
  }

  void add_text(const LargeDataset& frame) { create(frame, hdf5::text_type()); }

  void write_text(const LargeDataset& frame, Range part, const TextList& texts) {
    std::vector<const char*> starts(texts.size());
    for (int64_t index = 0; index < texts.size(); ++index) starts[index] = texts[index].data();
    const char* const* next = starts.data();
    for (const Box& box : boxes_of(part, frame.shape())) {
      check(H5Dwrite(datasets_.at(frame.name), hdf5::text_type(), hdf5::make_space(shape_of(box)),
                     hdf5::select_box(frame.shape(), box), H5P_DEFAULT, next));
      next += volume(box);
    }
  }

  void close() {
    for (auto& [name, dataset] : datasets_) dataset.close();
    file_.close();
  }

 private:
  template <class T>
  void add_values(const LargeDataset& frame, const std::vector<T>& values) {
    const bool is_axis = frame.dimensions.size() == 1 && frame.dimensions.front().first == frame.name;
    const auto write = [&](hid_t type, const void* data) {
      const hid_t dataset = create(frame, type);

      if (!values.empty()) check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
      if (std::is_floating_point_v<T> && !is_axis) declare_nan(dataset, type_of<double>);
    };
    if constexpr (std::is_same_v<T, std::string>) {
      std::vector<const char*> texts(values.size());
      std::ranges::transform(values, texts.begin(), &std::string::c_str);
      write(hdf5::text_type(), texts.data());
    } else {
      write(hdf5::native_type(type_of<T>), values.data());
    }
  }

  hid_t create_bare(const std::string& name, hid_t type, const Shape& shape, bool holds_data) {
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    if (holds_data && check(H5Tget_class(type)) != H5T_STRING) {
      check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
      check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    }
    return datasets_[name] = Handle(H5Dcreate2(file_, name.c_str(), type, hdf5::make_space(shape),
                                               H5P_DEFAULT, creation, H5P_DEFAULT));
  }

  /// A dimension without a coordinate is an empty dataset, which netCDF knows by this name.
  hid_t dimension(const std::string& name, int64_t size) {
    if (const auto known = datasets_.find(name); known != datasets_.end()) return known->second;
    const hid_t scale = create_bare(name, H5T_IEEE_F32BE, {size}, false);
    check(H5DSset_scale(scale, fmt::format("{}{:10}", Dataset::bare_dimension_name, size).c_str()));
    return scale;
  }

  hid_t create(const LargeDataset& layout, hid_t type) {
    const std::string& name = layout.name;
    const hid_t dataset = create_bare(name, type, layout.shape(), true);
    for (const auto& [attribute, text] : layout.attributes)
      set_text_attribute(dataset, attribute.c_str(), text);
    for (unsigned axis = 0; axis < layout.dimensions.size(); ++axis) {
      const auto& [axis_name, size] = layout.dimensions[axis];
      check(axis_name == name ? H5DSset_scale(dataset, name.c_str())
                              : H5DSattach_scale(dataset, dimension(axis_name, size), axis));
    }
    return dataset;
  }

  Handle file_;
  std::map<std::string, Handle> datasets_;
};

}  // namespace

Shape LargeDataset::shape() const {
  Shape sizes;
  for (const auto& dimension : dimensions) sizes.push_back(dimension.second);
  return sizes;
}

Hdf5Writer::Hdf5Writer(World& world, const PendingFile& file, const FileLayout& layout,
                       const std::string& command_line)
    : world_(world), path_(file.path()), final_path_(file.final_path()), behind_(path_) {
  const auto phase = world.timings().during(Phase::write);
  writing(final_path_, [&] {
    if (world.is_root()) {
      Skeleton skeleton(file.path(), layout.version, command_line);
      skeleton.add(layout);
      skeleton.close();
    }
    if (layout.large.empty()) return;

    world.agree();
    // MPI would wait for ever if only some ranks could open it.
    if (::access(path_.c_str(), W_OK) != 0) throw cannot_open_on_this_rank(world, final_path_);
    world.agree();
    const Handle access = hdf5::file_access();
    if (world.size() > 1) check(H5Pset_fapl_mpio(access, world.communicator(), MPI_INFO_NULL));
    world.watchdog().watch("the output to open", [&] {
      file_ =
          Handle(H5Fopen((world.size() > 1 ? folder_->short_path() : path_).c_str(), H5F_ACC_RDWR, access));
      for (const LargeDataset& large : layout.large)
        datasets_[large.name] = Handle(H5Dopen2(file_, large.name.c_str(), H5P_DEFAULT));
    });
  });
}

Hdf5Writer::~Hdf5Writer() {
  for (auto& [name, dataset] : datasets_) dataset.release();
  file_.release();
}

void Hdf5Writer::write(const std::string& dataset, const Box& box, ElementType type,
                       const std::byte* values) {
  const auto phase = world_.timings().during(Phase::write);
  const hid_t handle = datasets_.at(dataset);
  writing(final_path_, [&] {
    const Shape shape = hdf5::shape_of(Handle(H5Dget_space(handle)));
    for (const Box& part : split(box, most_bytes_per_call / type.bytes)) {
      check(H5Dwrite(handle, hdf5::native_type(type), hdf5::make_space(shape_of(part)),
                     hdf5::select_box(shape, part), H5P_DEFAULT, values + offset_in(box, part) * type.bytes));
      // Short runs share pages with those to come. Under MPI, closing a file drops the process's locks on it.
      const int64_t run = cells_in_a_run(part, shape);
      if (world_.size() == 1 && (run == volume(part) || run * type.bytes >= long_run_bytes))
        behind_.note_written(volume(part) * type.bytes);
    }
  });
}

void Hdf5Writer::close() {
  world_.agree();
  if (datasets_.empty()) return;
  const auto phase = world_.timings().during(Phase::write);
  const auto close_all = [&] {
    writing(final_path_, [&] {
      // Under MPI this has every rank put its own rows on the disk, which the root could not do for it.
      check(H5Fflush(file_, H5F_SCOPE_LOCAL));
      for (auto& [name, dataset] : datasets_) dataset.close();
      file_.close();
    });
  };
  if (world_.size() == 1) return close_all();
  world_.watchdog().watch("the output to close", close_all);
}

void Hdf5Writer::add_text_after_closing(const LargeDataset& frame,
                                        const std::function<TextList(Range)>& piece) {
  constexpr int64_t texts_at_once = 1 << 17;
  world_.agree();
  const auto phase = world_.timings().during(Phase::write);
  writing(final_path_, [&] {
    std::optional<Skeleton> skeleton;
    if (world_.is_root()) {
      skeleton.emplace(Handle(H5Fopen(path_.c_str(), H5F_ACC_RDWR, hdf5::file_access())), frame);
      skeleton->add_text(frame);
    }
    for (const Range some : Range{0, volume(frame.shape())}.pieces(texts_at_once)) {
      const TextList texts = piece(some);
      if (skeleton) skeleton->write_text(frame, some, texts);
    }
    if (skeleton) skeleton->close();
  });
}

}  // namespace rankwise::io
