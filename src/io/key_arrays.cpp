#include "src/io/key_arrays.hpp"

#include <fmt/format.h>

#include <numeric>

#include "src/io/array_views.hpp"
#include "src/io/hdf5_array.hpp"
#include "src/io/memory_array.hpp"
#include "src/io/npy.hpp"
#include "src/io/open_array.hpp"
#include "src/io/table_array.hpp"

namespace rankwise::io {
namespace {

constexpr int64_t missing_text = -1;

/// Numbers texts as they come, and at the end by their order.
class TextCodes {
 public:
  void add(std::string_view text, bool is_missing) {
    if (is_missing) return codes_.push_back(missing_text);
    auto found = known_.find(text);
    if (found == known_.end()) found = known_.emplace(text, std::ssize(known_)).first;
    codes_.push_back(found->second);
  }

  KeyArray finish(Array::Description description) {
    std::vector<std::string> texts;
    std::vector<int64_t> rank_of(known_.size());
    for (const auto& [text, code] : known_) {
      rank_of[code] = std::ssize(texts);
      texts.push_back(text);
    }
    for (int64_t& code : codes_) code = code == missing_text ? code : rank_of[code];
    description.type = type_of<int64_t>;
    description.marker = missing_text;
    return {std::make_unique<MemoryArray<int64_t>>(std::move(description), std::move(codes_)), texts};
  }

 private:
  std::map<std::string, int64_t, std::less<>> known_;
  std::vector<int64_t> codes_;
};

KeyArray column_keys(const Table& table, int64_t column, const Console& console) {
  const ColumnProfile& profile = table.profile(column);
  if (!profile.words && !profile.leading_zeros) return {table_array(table, {column}, true)};
  const std::string& path = table.file().path;
  if (profile.not_a_number) {
    console.notice(fmt::format("{}, line {}: {} is kept as a key of column {}; --missing would drop it", path,
                               profile.not_a_number.line, excerpt(profile.not_a_number.text),
                               table.name(column)));
  }
  if (profile.words && profile.holds_numbers()) {
    console.warning(fmt::format("{}, line {}: {} makes the keys of column {} text, and sorted as such", path,
                                profile.words.line, excerpt(profile.words.text), table.name(column)));
  }
  TextCodes codes;
  table.for_each_row([&](int64_t /*line*/, auto cells) {
    const Cell::Kind kind = table.read(cells[column]).kind;
    codes.add(cells[column], kind == Cell::Kind::blank || kind == Cell::Kind::named_missing);
  });
  return codes.finish({.label = path + ':' + table.name(column),
                       .name = table.name(column),
                       .shape = {table.rows()},
                       .type = {},
                       .axes = {{"row"}}});
}

KeyArray dataset_keys(hdf5::Dataset dataset, const ReadOptions& options) {
  if (!dataset.holds_text()) {
    ArrayPointer array = hdf5_array(std::move(dataset), options);
    return {array->description().packing ? widened(std::move(array), type_of<double>) : std::move(array)};
  }
  TextCodes codes;
  for (const std::string& text : hdf5::read_texts(dataset.handle))
    codes.add(text, text.empty() || std::ranges::count(options.missing, text) > 0);
  return codes.finish({.label = dataset.label,
                       .name = dataset.name,
                       .shape = dataset.shape,
                       .type = {},
                       .axes = hdf5_axes(dataset)});
}

std::string describe_shape(const Array::Description& array) {
  std::vector<std::string> axes;
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    const std::string& name = array.axes[axis].name;
    axes.push_back(fmt::format("{}{}{}", name, name.empty() ? "" : " ", array.shape[axis]));
  }
  return fmt::format("{} ({})", array.label, fmt::join(axes, " x "));
}

}  // namespace

std::vector<KeyArray> open_keys(const Source& source, const ReadOptions& options, const Console& console) {
  std::vector<KeyArray> keys;
  if (!holds_arrays(source)) {
    const TextFile file = TextFile::load(source.path);
    const Table table = open_table(file, source, options, console);
    for (const int64_t column : table.selected()) keys.push_back(column_keys(table, column, console));
  } else if (source.extension() == ".npy") {
    keys.push_back({open_npy(source, options)});
  } else {
    hdf5::reading(source.path, [&] {
      if (source.selection.empty())
        return keys.push_back(dataset_keys(hdf5::open_dataset(source, {}), options));
      for (hdf5::Dataset& dataset : hdf5::open_datasets(source, {}, false))
        keys.push_back(dataset_keys(std::move(dataset), options));
    });
  }
  return keys;
}

std::vector<int64_t> match_axes(const Array::Description& values, const std::vector<KeyArray>& keys,
                                std::optional<int64_t> first_axis) {
  const Array::Description& first = keys.front().array->description();
  const auto by_name = [&](const Array::Description& key) {
    std::vector<int64_t> axes;
    for (const Axis& axis : key.axes) {
      const auto found = std::ranges::find(values.axes, axis.name, &Axis::name);
      if (axis.name.empty() || found == values.axes.end() ||
          std::ranges::count(axes, found - values.axes.begin()) > 0)
        return std::vector<int64_t>();
      axes.push_back(found - values.axes.begin());
    }
    return axes;
  };
  const std::vector<int64_t> named = by_name(first);
  for (const KeyArray& other : keys) {
    const std::vector<int64_t> its = by_name(other.array->description());
    if (other.array->description().shape != first.shape || (!named.empty() && !its.empty() && its != named))
      throw bad_input("keys must have the same axes, and {} and {} do not", describe_shape(first),
                      describe_shape(other.array->description()));
  }

  const auto from = [&](int64_t axis) {
    std::vector<int64_t> axes(first.shape.size());
    std::iota(axes.begin(), axes.end(), axis);
    return axes;
  };
  using Choices = std::vector<std::vector<int64_t>>;
  const Choices choices = first_axis ? Choices{from(*first_axis)}
                          : !named.empty()
                              ? Choices{named}
                              : Choices{from(0), from(std::ssize(values.shape) - std::ssize(first.shape))};
  for (const std::vector<int64_t>& axes : choices) {
    const auto fits = [&](int64_t axis, int64_t size) {
      return axis >= 0 && axis < std::ssize(values.shape) && values.shape[axis] == size;
    };
    if (!axes.empty() && std::ranges::equal(axes, first.shape, fits)) return axes;
  }
  throw bad_input("the keys {} fit no axes of the values {}", describe_shape(first), describe_shape(values));
}

}  // namespace rankwise::io
