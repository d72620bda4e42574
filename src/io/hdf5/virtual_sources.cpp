#include "src/io/hdf5/virtual_sources.hpp"

#include <hdf5_hl.h>

#include <boost/algorithm/string.hpp>
#include <cstdlib>
#include <filesystem>
#include <set>

namespace rankwise::io::hdf5 {
namespace {

namespace fs = std::filesystem;

template <class Get>
std::string text_from(const Get& get) {
  std::string text(check(get(nullptr, 0)), '\0');
  check(get(text.data(), text.size() + 1));
  return text;
}

/// Where the library looks, in its order. Empty if the file is in none of these places.
std::string find_source(const fs::path& name, const fs::path& holder) {
  if (name == ".") return holder;
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  std::vector<std::string> prefixes;
  if (const char* const list = std::getenv("HDF5_VDS_PREFIX"))
    boost::split(prefixes, list, boost::is_any_of(":"));
  std::vector<fs::path> places{name.is_absolute() ? name : ""};
  for (const std::string& prefix : prefixes)
    places.push_back(
        boost::replace_first_copy(prefix, "${ORIGIN}", fs::absolute(holder).parent_path().string()) /
        relative);
  std::error_code error;
  places.insert(places.end(), {holder.parent_path() / relative, relative,
                               fs::canonical(holder, error).parent_path() / relative});
  const auto found =
      std::ranges::find_if(places, [&](const fs::path& place) { return fs::exists(place, error); });
  return found != places.end() ? fs::weakly_canonical(*found, error).string() : "";
}

void require_sources_of(hid_t dataset, const std::string& label,
                        std::set<std::pair<std::string, std::string>>& seen) {
  const Handle creation(H5Dget_create_plist(dataset));
  size_t count = 0;
  if (check(H5Pget_layout(creation)) == H5D_VIRTUAL) check(H5Pget_virtual_count(creation, &count));
  const std::string holder = text_from([&](char* to, size_t size) { return H5Fget_name(dataset, to, size); });
  for (size_t index = 0; index < count; ++index) {
    std::string file_name =
        text_from([&](char* to, size_t size) { return H5Pget_virtual_filename(creation, index, to, size); });
    std::string name =
        text_from([&](char* to, size_t size) { return H5Pget_virtual_dsetname(creation, index, to, size); });
    // A numbered series ends where its files do.
    if (boost::erase_all_copy(fmt::format("{}/{}", file_name, name), "%%").find("%b") != std::string::npos)
      continue;
    boost::replace_all(file_name, "%%", "%");
    boost::replace_all(name, "%%", "%");
    const std::string path = find_source(file_name, holder);
    if (path.empty())
      throw bad_input("{} is virtual, and its source {} is absent; put that back beside it", label,
                      file_name);
    if (!seen.emplace(path, name).second) continue;
    const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access()));
    if (H5LTpath_valid(file, name.c_str(), true) <= 0)
      throw bad_input("{} is virtual, and its source {} has no dataset {}", label, path, name);
    require_sources_of(Handle(H5Dopen2(file, name.c_str(), H5P_DEFAULT)), label, seen);
  }
}

}  // namespace

void require_sources(hid_t dataset, const std::string& label) {
  std::set<std::pair<std::string, std::string>> seen;
  require_sources_of(dataset, label, seen);
}

}  // namespace rankwise::io::hdf5
