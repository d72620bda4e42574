#include "src/io/zarr/zarr_store.hpp"

#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <filesystem>
#include <regex>

#include "src/io/zarr/zarr_chunks.hpp"

namespace rankwise::io {
namespace {

namespace fs = std::filesystem;

/// As xarray spells a float's _FillValue in version 3.
std::optional<double> real_in_base64(const std::string& text) {
  namespace iterators = boost::archive::iterators;
  static const std::regex form("[A-Za-z0-9+/]{11}=");
  if (text.size() != 12 || !std::regex_match(text, form)) return std::nullopt;
  double real = 0;
  std::copy_n(iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6>(text.c_str()),
              sizeof real, reinterpret_cast<char*>(&real));
  return real;
}

/// Without a final slash or dot.
fs::path whole_path(const std::string& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path();
}

class ZarrArray final : public Dataset {
 public:
  /// Null if `folder` is no array.
  static DatasetPointer find(const std::string& folder, const std::string& store, const std::string& name) {
    std::optional<zarr::Node> node = zarr::Node::open(folder);
    return node && node->is_array ? std::make_unique<ZarrArray>(std::move(*node), store, name) : nullptr;
  }

  ZarrArray(zarr::Node node, std::string store, const std::string& own_name)
      : node_(std::move(node)), layout_(node_), store_(std::move(store)) {
    using Cells = zarr::ArrayLayout::Cells;
    name = own_name;
    label = store_ + ':' + name;
    shape = layout_.shape;
    holds = layout_.cells == Cells::numbers ? Holds::numbers
            : layout_.cells == Cells::other ? Holds::other
                                            : Holds::text;
    if (layout_.cells == Cells::bytes && layout_.cell_bytes == 1) holds = Holds::letters;
    type = layout_.type;
    is_scale = !shape.empty() && layout_.dimensions.front() == fs::path(name).filename();
  }

  ArrayPointer numbers() const override {
    return zarr::open_numbers(node_.folder, layout_, {label, name, shape, type});
  }
  std::vector<std::string> texts() const override { return zarr::read_texts(node_.folder, layout_); }

  Attribute attribute(const char* attribute_name) const override {
    const std::string_view wanted = attribute_name;
    if (!layout_.time_units.empty() && (wanted == "units" || wanted == "calendar"))
      return {wanted == "units" ? layout_.time_units : "proleptic_gregorian", {}};
    if (wanted == "_FillValue" && node_.version == 2 && !node_.attributes.contains(wanted)) {
      // Writers that know no dimensions put 0 there unasked, and mean it as a value.
      const bool is_default = layout_.fill == 0 && !node_.attributes.contains("_ARRAY_DIMENSIONS");
      return is_default ? Attribute() : zarr::attribute_of(layout_.fill);
    }
    Attribute found = zarr::attribute_of(node_.attributes.value(attribute_name, zarr::Document()));
    const std::optional<double> real = wanted == "_FillValue" ? real_in_base64(found.text) : std::nullopt;
    return real ? Attribute{"", {*real}, true} : std::move(found);
  }

  DatasetPointer scale(unsigned axis) const override {
    DatasetPointer found = sibling(layout_.dimensions[axis]);
    return found && found->is_scale ? std::move(found) : nullptr;
  }
  std::string axis_label(unsigned axis) const override { return layout_.dimensions[axis]; }

  std::vector<std::string> attribute_names() const override {
    std::vector<std::string> names;
    for (const auto& item : node_.attributes.items()) names.push_back(item.key());
    return names;
  }

  /// A group also has the coordinates of those above it.
  DatasetPointer sibling(const std::string& sibling_name) const override {
    if (sibling_name.empty() || sibling_name.find('/') != std::string::npos) return nullptr;
    fs::path within = fs::path(name).parent_path();
    for (fs::path group = whole_path(node_.folder).parent_path(); is_zarr(group) && group.has_filename();
         group = group.parent_path(), within = within.parent_path()) {
      if (DatasetPointer found = find(group / sibling_name, store_, within / sibling_name)) return found;
    }
    return nullptr;
  }

 private:
  zarr::Node node_;
  zarr::ArrayLayout layout_;
  std::string store_;
};

class ZarrStore final : public DatasetFile {
 public:
  explicit ZarrStore(zarr::Node root) : DatasetFile(root.folder), root_(std::move(root)) {}

  std::vector<std::string> names() const override {
    if (root_.is_array) return {own_name()};
    std::vector<std::string> all;
    try {
      for (fs::recursive_directory_iterator entry(path()), end; entry != end; ++entry) {
        const std::optional<zarr::Node> node = zarr::Node::open(entry->path());
        if (!node || node->is_array) entry.disable_recursion_pending();
        if (node && node->is_array) all.push_back(entry->path().lexically_relative(path()));
      }
    } catch (const fs::filesystem_error& error) {
      throw bad_input("cannot list {}: {}", path(), error.code().message());
    }
    std::ranges::sort(all);
    return all;
  }

  DatasetPointer find(const std::string& given) const override {
    const std::string name = given.substr(given.starts_with('/') ? 1 : 0);
    if (!root_.is_array) return ZarrArray::find(fs::path(path()) / name, path(), name);
    auto own = std::make_unique<ZarrArray>(root_, path(), own_name());
    return name == own->name ? std::move(own) : own->sibling(name);
  }

  Attribute attribute(const char* name) const override {
    return zarr::attribute_of(root_.attributes.value(name, zarr::Document()));
  }

 private:
  std::string own_name() const {
    const fs::path name = whole_path(path()).filename();
    return name.extension() == ".zarr" ? name.stem() : name;
  }

  zarr::Node root_;
};

}  // namespace

std::string zarr_metadata_file(const std::string& folder) {
  for (const char* name : {"zarr.json", ".zarray", ".zgroup"}) {
    if (std::error_code error; fs::is_regular_file(fs::path(folder) / name, error))
      return fs::path(folder) / name;
  }
  return "";
}

std::unique_ptr<DatasetFile> open_zarr(const std::string& path) {
  std::optional<zarr::Node> root = zarr::Node::open(path);
  if (!root) throw bad_input("{} has changed while it was being read", path);
  return std::make_unique<ZarrStore>(std::move(*root));
}

}  // namespace rankwise::io
