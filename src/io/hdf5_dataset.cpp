#include "src/io/hdf5_dataset.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <bit>
#include <functional>

namespace rankwise::io::hdf5 {
namespace {

// Rows are read in batches that can be lower than a chunk, which should then be inflated only once.
constexpr size_t chunk_cache_bytes = size_t{256} << 20;
constexpr size_t chunk_cache_slots = 100'003;

std::string text_attribute_of(hid_t object, const char* name) {
  if (check(H5Aexists(object, name)) == 0) return {};
  const std::vector<std::string> texts = read_texts(Handle(H5Aopen(object, name, H5P_DEFAULT)));
  return texts.empty() ? "" : texts.front();
}

std::vector<long double> number_attribute_of(hid_t object, const char* attribute) {
  if (check(H5Aexists(object, attribute)) == 0) return {};
  const Handle opened(H5Aopen(object, attribute, H5P_DEFAULT));
  const H5T_class_t kind = check(H5Tget_class(Handle(H5Aget_type(opened))));
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) return {};
  std::vector<long double> numbers(check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(opened)))));
  if (!numbers.empty()) check(H5Aread(opened, H5T_NATIVE_LDOUBLE, numbers.data()));
  return numbers;
}

struct Contents {
  std::vector<std::string> data;
  std::vector<std::string> coordinates;
};

Contents list_datasets(hid_t file) {
  std::vector<std::string> links;
  const auto keep = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* kept) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(kept)->emplace_back(name);
    return 0;
  };
  check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, keep, &links));

  Contents contents;
  std::string auxiliary = " ";  // Further coordinates are named by the variables that they describe.
  for (const std::string& name : links) {
    const Handle object(H5Oopen(file, name.c_str(), H5P_DEFAULT));
    if (H5Iget_type(object) != H5I_DATASET) continue;
    (check(H5DSis_scale(object)) != 0 ? contents.coordinates : contents.data).push_back(name);
    for (const char* attribute : {"coordinates", "bounds", "grid_mapping"})
      auxiliary += text_attribute_of(object, attribute) + ' ';
  }
  const auto is_auxiliary = [&](const std::string& name) {
    return auxiliary.find(' ' + name + ' ') != std::string::npos;
  };
  std::ranges::copy_if(contents.data, std::back_inserter(contents.coordinates), is_auxiliary);
  std::erase_if(contents.data, is_auxiliary);
  if (contents.data.empty()) std::swap(contents.data, contents.coordinates);
  return contents;
}

Dataset open_named(hid_t file, const std::string& path, const std::string& name) {
  const hid_t object = H5Oopen(file, name.c_str(), H5P_DEFAULT);
  if (object >= 0 && H5Iget_type(Handle(object)) == H5I_DATASET) return {file, path, name};
  const std::vector<std::string> present = list_datasets(file).data;
  if (present.empty()) throw bad_input("{} holds no dataset", path);
  throw bad_input("{} has no dataset '{}'; it has {}", path, name, fmt::join(present, ", "));
}

std::string path_within_file(hid_t object) {
  std::string path(check(H5Iget_name(object, nullptr, 0)), '\0');
  check(H5Iget_name(object, path.data(), path.size() + 1));
  return path;
}

}  // namespace

std::vector<Dataset> open_datasets(const Source& source, const std::vector<std::string>& ignore,
                                   bool with_coordinates) {
  return reading(source.path, [&] {
    const Handle access = file_access();
    check(H5Pset_cache(access, 0, chunk_cache_slots, chunk_cache_bytes, 1.0));
    const Handle file(H5Fopen(source.path.c_str(), H5F_ACC_RDONLY, access));
    std::vector<std::string> names = source.selection;
    if (names.empty()) {
      const Contents contents = list_datasets(file);
      names = contents.data;
      if (with_coordinates)
        names.insert(names.end(), contents.coordinates.begin(), contents.coordinates.end());
    }

    std::vector<Dataset> datasets;
    datasets.reserve(names.size());
    for (const std::string& name : names) datasets.push_back(open_named(file, source.path, name));
    if (source.selection.empty()) std::erase_if(datasets, std::mem_fn(&Dataset::is_bare_dimension));
    if (datasets.empty()) throw bad_input("{} holds no dataset", source.path);
    for (const std::string& name : ignore) {
      const std::string ignored = path_within_file(open_named(file, source.path, name).handle);
      std::erase_if(datasets, [&](const Dataset& each) { return path_within_file(each.handle) == ignored; });
    }
    if (datasets.empty()) throw bad_input("{}: the options leave no dataset for values", source.path);
    return datasets;
  });
}

Dataset open_dataset(const Source& source, const std::vector<std::string>& ignore) {
  std::vector<Dataset> datasets = open_datasets(source, ignore, false);
  if (datasets.size() == 1) return std::move(datasets.front());
  std::vector<std::string> names(datasets.size());
  std::ranges::transform(datasets, names.begin(), &Dataset::name);
  throw bad_input("{} has several datasets: {}; select one, as in {}:{}", source.path, fmt::join(names, ", "),
                  source.path, names.front());
}

Dataset::Dataset(hid_t place, const std::string& path, const std::string& dataset_name)
    : label(path + ':' + dataset_name),
      name(dataset_name.starts_with('/') ? dataset_name.substr(1) : dataset_name),
      handle(H5Dopen2(place, dataset_name.c_str(), H5P_DEFAULT)),
      path_(path) {
  const Handle space(H5Dget_space(handle));
  shape = check(H5Sget_simple_extent_type(space)) == H5S_NULL ? Shape{0} : shape_of(space);
}

std::optional<ElementType> Dataset::element_type() const {
  using Kind = ElementType::Kind;
  Handle type(H5Dget_type(handle));
  if (check(H5Tget_class(type)) == H5T_ENUM) type = Handle(H5Tget_super(type));
  const H5T_class_t kind = check(H5Tget_class(type));
  const auto bytes = static_cast<int64_t>(std::bit_ceil(H5Tget_size(type)));
  if (bytes > 8 || (kind != H5T_FLOAT && kind != H5T_INTEGER)) return std::nullopt;
  if (kind == H5T_INTEGER)
    return {{check(H5Tget_sign(type)) == H5T_SGN_2 ? Kind::signed_integer : Kind::unsigned_integer, bytes}};
  // Other short floats than IEEE's halves are widened by the library.
  const bool is_half = bytes == 2 && H5Tget_ebias(type) == H5Tget_ebias(native_type({Kind::real, 2}));
  return {{Kind::real, is_half ? 2 : std::max<int64_t>(bytes, 4)}};
}

bool Dataset::holds_text() const { return check(H5Tget_class(Handle(H5Dget_type(handle)))) == H5T_STRING; }

bool Dataset::holds_letters() const { return holds_text() && H5Tget_size(Handle(H5Dget_type(handle))) == 1; }

bool Dataset::is_bare_dimension() const { return text_attribute("NAME").starts_with(bare_dimension_name); }

std::optional<Dataset> Dataset::scale(unsigned axis) const {
  if (check(H5DSis_scale(handle)) != 0)
    return shape.size() == 1 ? std::optional(Dataset(handle, path_, path_within_file(handle))) : std::nullopt;
  Handle first;
  const auto keep = [](hid_t /*dataset*/, unsigned /*axis*/, hid_t found, void* kept) -> herr_t {
    if (H5Iinc_ref(found) < 0) return -1;
    *static_cast<Handle*>(kept) = Handle(found);
    return 1;
  };
  // A dataset that was copied without its scales refers to nothing, and its values are still good.
  if (H5DSiterate_scales(handle, axis, nullptr, keep, &first) <= 0) return std::nullopt;
  const std::string where = path_within_file(first);
  return where.empty() ? std::nullopt : std::optional(Dataset(handle, path_, where));
}

std::string Dataset::axis_label(unsigned axis) const {
  if (check(H5Aexists(handle, DIMENSION_LABELS)) == 0) return {};
  const std::vector<std::string> labels = read_texts(Handle(H5Aopen(handle, DIMENSION_LABELS, H5P_DEFAULT)));
  return axis < labels.size() ? labels[axis] : "";
}

std::vector<long double> Dataset::number_attribute(const char* attribute) const {
  return number_attribute_of(handle, attribute);
}

std::vector<long double> Dataset::file_number_attribute(const char* attribute) const {
  return number_attribute_of(Handle(H5Gopen2(handle, "/", H5P_DEFAULT)), attribute);
}

std::string Dataset::file_attribute(const char* attribute) const {
  return text_attribute_of(Handle(H5Gopen2(handle, "/", H5P_DEFAULT)), attribute);
}

std::string Dataset::text_attribute(const char* attribute) const {
  return text_attribute_of(handle, attribute);
}

}  // namespace rankwise::io::hdf5
