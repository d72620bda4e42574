#include "src/io/hdf5_dataset.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <algorithm>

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
  std::erase_if(contents.data, [&](const std::string& name) {
    return auxiliary.find(' ' + name + ' ') != std::string::npos;
  });
  if (contents.data.empty()) std::swap(contents.data, contents.coordinates);
  return contents;
}

std::string choose_dataset(hid_t file, const Source& source) {
  if (source.selection.size() > 1)
    throw bad_input("{}: select one dataset, not {}", source.path, source.selection.size());
  if (!source.selection.empty()) {
    const std::string& name = source.selection.front();
    const hid_t object = H5Oopen(file, name.c_str(), H5P_DEFAULT);
    if (object >= 0 && H5Iget_type(Handle(object)) == H5I_DATASET) return name;
  }

  const Contents contents = list_datasets(file);
  if (contents.data.empty()) throw bad_input("{} holds no dataset", source.path);
  if (!source.selection.empty()) {
    throw bad_input("{} has no dataset '{}'; it has {}", source.path, source.selection.front(),
                    fmt::join(contents.data, ", "));
  }
  if (contents.data.size() > 1) {
    throw bad_input("{} has several datasets: {}; select one, as in {}:{}", source.path,
                    fmt::join(contents.data, ", "), source.path, contents.data.front());
  }
  return contents.data.front();
}

}  // namespace

Dataset Dataset::open(const Source& source) {
  return reading(source.path, [&] {
    const Handle access = file_access();
    check(H5Pset_cache(access, 0, chunk_cache_slots, chunk_cache_bytes, 1.0));
    Dataset dataset;
    dataset.file = Handle(H5Fopen(source.path.c_str(), H5F_ACC_RDONLY, access));
    const std::string name = choose_dataset(dataset.file, source);
    dataset.label = source.path + ':' + name;
    dataset.handle = Handle(H5Dopen2(dataset.file, name.c_str(), H5P_DEFAULT));
    dataset.shape = shape_of(Handle(H5Dget_space(dataset.handle)));
    return dataset;
  });
}

std::vector<long double> Dataset::number_attribute(const char* name) const {
  if (check(H5Aexists(handle, name)) == 0) return {};
  const Handle attribute(H5Aopen(handle, name, H5P_DEFAULT));
  const H5T_class_t kind = check(H5Tget_class(Handle(H5Aget_type(attribute))));
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) return {};
  std::vector<long double> numbers(check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
  if (!numbers.empty()) check(H5Aread(attribute, H5T_NATIVE_LDOUBLE, numbers.data()));
  return numbers;
}

std::string Dataset::text_attribute(const char* name) const { return text_attribute_of(handle, name); }

}  // namespace rankwise::io::hdf5
