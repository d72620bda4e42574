#include "src/io/hdf5/hdf5_dataset.hpp"

#include <fmt/ranges.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <filesystem>

#include "src/io/hdf5/hdf5_array.hpp"
#include "src/io/hdf5/matlab.hpp"
#include "src/io/hdf5/virtual_sources.hpp"
#include "src/io/sources/limits.hpp"

namespace rankwise::io::hdf5 {
namespace {

// Rows are read in batches that can be lower than a chunk, which should then be inflated only once.
constexpr size_t chunk_cache_bytes = size_t{256} << 20;
constexpr size_t chunk_cache_slots = 100'003;

// netCDF-4 puts this before a variable that has the name of a dimension, and is not its coordinate.
constexpr std::string_view non_coordinate = "_nc4_non_coord_";

std::string as_netcdf_shows(std::string path) {
  const size_t name = path.rfind('/') + 1;
  return std::string_view(path).substr(name).starts_with(non_coordinate)
             ? path.erase(name, non_coordinate.size())
             : path;
}

/// Where the variable at `path` is stored. Empty if there is nothing.
std::string as_stored(hid_t file, const std::string& path) {
  for (const std::string& each : {std::string(path).insert(path.rfind('/') + 1, non_coordinate), path}) {
    if (H5LTpath_valid(file, each.c_str(), true) > 0) return each;
  }
  return "";
}

std::string path_within_file(hid_t object) {
  std::string path(check(H5Iget_name(object, nullptr, 0)), '\0');
  check(H5Iget_name(object, path.data(), path.size() + 1));
  return path;
}

class File final : public DatasetFile {
 public:
  explicit File(const std::string& path) : DatasetFile(path) {
    const Handle access = file_access();
    check(H5Pset_cache(access, 0, chunk_cache_slots, chunk_cache_bytes, 1.0));
    file_ = Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> links;
    const auto keep = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* kept) -> herr_t {
      if (link->type == H5L_TYPE_HARD && !is_matlab_store(name))
        static_cast<std::vector<std::string>*>(kept)->emplace_back(name);
      return 0;
    };
    reading(path(), [&] { return check(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, keep, &links)); });
    // Such a variable stands for the bare dimension whose name it has.
    std::erase_if(links, [&](const std::string& link) {
      return as_netcdf_shows(link) != link && H5LTpath_valid(file_, as_netcdf_shows(link).c_str(), true) > 0;
    });
    return links;
  }

  DatasetPointer find(const std::string& name) const override {
    return reading(path(), [&]() -> DatasetPointer {
      const std::string stored = name.empty() ? "" : as_stored(file_, name);
      if (stored.empty()) return nullptr;
      Handle object(H5Oopen(file_, stored.c_str(), H5P_DEFAULT));
      const std::string own_name = name.substr(name.starts_with('/') ? 1 : 0);
      if (!read_attribute(object, "MATLAB_class").text.empty())
        return open_matlab_variable(std::move(object), path(), own_name);
      if (H5Iget_type(object) != H5I_DATASET || is_part_of_sparse_matrix(file_, name)) return nullptr;
      return std::make_unique<PlainDataset>(std::move(object), path(), own_name);
    });
  }

  Attribute attribute(const char* name) const override {
    return reading(path(), [&] { return read_attribute(file_, name); });
  }

 private:
  Handle file_;
};

}  // namespace

std::unique_ptr<DatasetFile> open_file(const std::string& path) {
  return reading(path, [&] { return std::make_unique<File>(path); });
}

Attribute read_attribute(hid_t object, const char* name) {
  if (check(H5Aexists(object, name)) == 0) return {};
  const Handle opened(H5Aopen(object, name, H5P_DEFAULT));
  const H5T_class_t kind = check(H5Tget_class(Handle(H5Aget_type(opened))));
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) {
    const std::vector<std::string> texts = read_texts(opened);
    return {texts.empty() ? "" : texts.front(), {}};
  }
  std::vector<long double> numbers(check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(opened)))));
  if (!numbers.empty()) check(H5Aread(opened, H5T_NATIVE_LDOUBLE, numbers.data()));
  return {"", numbers, kind == H5T_FLOAT};
}

PlainDataset::PlainDataset(Handle handle, std::string path, const std::string& dataset_name)
    : handle_(std::move(handle)), path_(std::move(path)) {
  label = path_ + ':' + dataset_name;
  name = dataset_name;
  const Handle space(H5Dget_space(handle_));
  shape = check(H5Sget_simple_extent_type(space)) == H5S_NULL ? Shape{0} : shape_of(space);
  limits::require_countable(shape, label);
  is_scale = check(H5DSis_scale(handle_)) != 0;

  const Handle stored(H5Dget_type(handle_));
  const H5T_class_t kind = check(H5Tget_class(stored));
  if (const std::optional<ElementType> number = number_type(stored)) {
    holds = Holds::numbers;
    type = *number;
  } else if (kind == H5T_STRING) {
    holds = H5Tget_size(stored) == 1 ? Holds::letters : Holds::text;
  } else if (kind == H5T_COMPOUND && shape.size() == 1) {
    holds = Holds::records;
    why_no_numbers = "is a table of its own, and cannot stand beside other datasets";
  }
}

void PlainDataset::require_stored(double element_bytes, double unstored_bytes) const {
  // Past any filter's best. With deflate it is 1,032.
  constexpr double best_compression = 1 << 16;
  const Handle creation(H5Dget_create_plist(handle_));
  if (check(H5Pget_layout(creation)) == H5D_VIRTUAL) return require_sources(handle_, label);
  if (check(H5Pget_external_count(creation)) > 0) return;
  const double bytes = static_cast<double>(volume(shape)) * element_bytes;
  if (bytes <= unstored_bytes) return;
  std::error_code error;
  const auto file_bytes = static_cast<double>(std::filesystem::file_size(path_, error));
  if (bytes <= best_compression * file_bytes ||
      best_compression * static_cast<double>(H5Dget_storage_size(handle_)) >= bytes)
    return;
  throw bad_input("{} declares {} values, and its file has only {}; it is damaged, or was never filled",
                  label, fmt::join(shape, " x "), readable_bytes(file_bytes));
}

ArrayPointer PlainDataset::numbers() const {
  return reading(label, [&] {
    require_stored(static_cast<double>(type.bytes), limits::unstored_numbers_bytes);
    return stored_numbers(handle_.share(), {label, name, shape, type});
  });
}

std::vector<std::string> PlainDataset::texts() const {
  return reading(label, [&] {
    require_stored(static_cast<double>(H5Tget_size(Handle(H5Dget_type(handle_))) + sizeof(std::string)),
                   limits::unstored_text_bytes);
    return read_texts(handle_);
  });
}

Attribute PlainDataset::attribute(const char* attribute_name) const {
  return reading(label, [&] { return read_attribute(handle_, attribute_name); });
}

DatasetPointer PlainDataset::scale(unsigned axis) const {
  return reading(label, [&]() -> DatasetPointer {
    if (is_scale)
      return shape.size() == 1 ? std::make_unique<PlainDataset>(handle_.share(), path_, name) : nullptr;
    Handle first;
    const auto keep = [](hid_t /*dataset*/, unsigned /*axis*/, hid_t found, void* kept) -> herr_t {
      if (H5Iinc_ref(found) < 0) return -1;
      *static_cast<Handle*>(kept) = Handle(found);
      return 1;
    };
    // A dataset that was copied without its scales refers to nothing, and its values are still good.
    if (H5DSiterate_scales(handle_, axis, nullptr, keep, &first) <= 0) return nullptr;
    const std::string where = path_within_file(first);
    return where.empty() ? nullptr : std::make_unique<PlainDataset>(std::move(first), path_, where.substr(1));
  });
}

std::vector<std::string> PlainDataset::attribute_names() const {
  std::vector<std::string> names;
  const auto keep = [](hid_t /*object*/, const char* found, const H5A_info_t* /*facts*/,
                       void* kept) -> herr_t {
    static_cast<std::vector<std::string>*>(kept)->emplace_back(found);
    return 0;
  };
  reading(label,
          [&] { return check(H5Aiterate2(handle_, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &names)); });
  return names;
}

DatasetPointer PlainDataset::sibling(const std::string& sibling_name) const {
  return reading(label, [&]() -> DatasetPointer {
    const Handle file(H5Iget_file_id(handle_));
    // As CF looks for it: in the dataset's own group, and then in those around that.
    for (std::filesystem::path group = '/' + name; group.has_relative_path();) {
      group = group.parent_path();
      const std::string where = (group / sibling_name).lexically_normal();
      const std::string stored = as_stored(file, where);
      if (stored.empty()) continue;
      Handle object(H5Oopen(file, stored.c_str(), H5P_DEFAULT));
      if (H5Iget_type(object) == H5I_DATASET)
        return std::make_unique<PlainDataset>(std::move(object), path_, where.substr(1));
    }
    return nullptr;
  });
}

bool PlainDataset::is_netcdf() const {
  // Files from before netCDF 4.4.1 have only the second mark.
  if (reading(label, [&] { return check(H5Aexists(Handle(H5Iget_file_id(handle_)), "_NCProperties")) > 0; }))
    return true;
  const DatasetPointer first_scale = shape.empty() ? nullptr : scale(0);
  return first_scale && !first_scale->attribute("_Netcdf4Dimid").numbers.empty();
}

std::string PlainDataset::axis_label(unsigned axis) const {
  return reading(label, [&]() -> std::string {
    if (check(H5Aexists(handle_, DIMENSION_LABELS)) == 0) return {};
    const std::vector<std::string> labels =
        read_texts(Handle(H5Aopen(handle_, DIMENSION_LABELS, H5P_DEFAULT)));
    return axis < labels.size() ? labels[axis] : "";
  });
}

}  // namespace rankwise::io::hdf5
