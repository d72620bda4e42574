#include "src/io/datasets/dataset.hpp"

#include <fmt/ranges.h>

#include <iterator>
#include <set>
#include <sstream>

#include "src/io/hdf5/hdf5_dataset.hpp"
#include "src/io/netcdf/classic_netcdf.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/zarr/zarr_store.hpp"

namespace rankwise::io {
namespace {

std::string list_datasets(const std::vector<DatasetPointer>& datasets) {
  constexpr size_t most_shown = 30;
  std::vector<std::string> names;
  for (size_t index = 0; index < std::min(datasets.size(), most_shown); ++index)
    names.push_back(datasets[index]->name);
  if (datasets.size() > most_shown) names.push_back(fmt::format("and {} more", datasets.size() - most_shown));
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

std::vector<std::string> Attribute::words() const {
  std::istringstream list(text);
  return {std::istream_iterator<std::string>(list), {}};
}

Attribute Attribute::as_numbers() const {
  if (text.empty()) return *this;
  Attribute list{text, {}};
  std::ranges::replace_if(
      list.text, [](char letter) { return letter == ',' || letter == '[' || letter == ']'; }, ' ');
  for (std::string word : list.words()) {
    if (word.ends_with('f') && !parse_real(word)) word.pop_back();  // as ncdump writes a float
    const auto real = parse_real(word);
    if (!real) return *this;
    const bool is_integer = word.find_first_not_of("+-0123456789") == std::string::npos;
    list.numbers.push_back(is_integer ? parse_number<long double>(word).value_or(*real) : *real);
    list.is_real = list.is_real || !is_integer;
  }
  return list;
}

bool DatasetFile::is_one(const std::string& path) {
  return is_zarr(path) || is_classic_netcdf(path) || hdf5::is_hdf5_file(path);
}

std::unique_ptr<DatasetFile> DatasetFile::open(const std::string& path) {
  if (is_zarr(path)) return open_zarr(path);
  return is_classic_netcdf(path) ? open_classic_netcdf(path) : hdf5::open_file(path);
}

std::vector<DatasetPointer> DatasetFile::all(bool with_coordinates) const {
  std::vector<DatasetPointer> datasets;
  // Further coordinates are named by the variables that they describe, or by the file.
  const std::vector<std::string> of_file = attribute("coordinates").words();
  std::set<std::string> auxiliary(of_file.begin(), of_file.end());
  for (const std::string& name : names()) {
    DatasetPointer dataset = find(name);
    if (!dataset || dataset->is_bare_dimension()) continue;
    for (const char* list : {"coordinates", "bounds", "grid_mapping"}) {
      for (const std::string& word : dataset->attribute(list).words())
        auxiliary.insert({word, name.substr(0, name.rfind('/') + 1) + word});
    }
    datasets.push_back(std::move(dataset));
  }
  const auto coordinates = std::stable_partition(
      datasets.begin(), datasets.end(),
      [&](const DatasetPointer& each) { return !each->is_scale && !auxiliary.contains(each->name); });
  if (!with_coordinates && coordinates != datasets.begin()) datasets.erase(coordinates, datasets.end());
  if (datasets.empty()) throw bad_input("{} holds no dataset", path_);
  return datasets;
}

DatasetPointer DatasetFile::require(const std::string& name) const {
  if (DatasetPointer found = find(name); found && !found->is_bare_dimension()) return found;
  throw bad_input("{} has no dataset '{}'; it has {}", path_, name, list_datasets(all(false)));
}

std::vector<DatasetPointer> DatasetFile::choose(const std::vector<std::string>& selection,
                                                const std::vector<std::string>& ignore,
                                                bool with_coordinates) const {
  std::vector<DatasetPointer> datasets =
      selection.empty() ? all(with_coordinates) : std::vector<DatasetPointer>();
  for (const std::string& name : selection) datasets.push_back(require(name));
  for (const std::string& name : ignore) {
    const DatasetPointer ignored = require(name);
    std::erase_if(datasets, [&](const DatasetPointer& each) { return each->name == ignored->name; });
  }
  if (datasets.empty()) throw bad_input("{}: the options leave no dataset for values", path_);
  return datasets;
}

DatasetPointer DatasetFile::choose_one(const std::vector<std::string>& selection,
                                       const std::vector<std::string>& ignore) const {
  std::vector<DatasetPointer> datasets = choose(selection, ignore);
  if (datasets.size() == 1) return std::move(datasets.front());
  throw bad_input("{0} has several datasets: {1}; select one, as in {0}:{2}", path_, list_datasets(datasets),
                  datasets.front()->name);
}

}  // namespace rankwise::io
