#include "src/io/key_arrays.hpp"

#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>

#include "src/io/array_views.hpp"
#include "src/io/hdf5_array.hpp"
#include "src/io/memory_array.hpp"
#include "src/io/numbers.hpp"
#include "src/io/open_array.hpp"
#include "src/io/table_array.hpp"
#include "src/io/text_codes.hpp"

namespace rankwise::io {
namespace {

constexpr int64_t missing_text = -1;

class TextKeys {
 public:
  explicit TextKeys(const std::vector<std::string>& declared = {})
      : known_(declared), are_declared_(!declared.empty()) {}

  void add(std::string_view text, bool is_missing) {
    codes_.push_back(is_missing ? missing_text : known_.add(text));
  }

  KeyArray finish(Array::Description description) {
    TextCodes::Order order = known_.order();
    for (int64_t& code : codes_) code = code == missing_text ? code : order.place_of_code[code];
    description.type = type_of<int64_t>;
    description.marker = missing_text;
    return {std::make_unique<MemoryArray<int64_t>>(std::move(description), std::move(codes_)),
            std::move(order.texts), are_declared_};
  }

 private:
  TextCodes known_;
  bool are_declared_;
  std::vector<int64_t> codes_;
};

/// Whole numbers that are not all int64 would be rounded as floats, and different ones become the same.
bool has_long_ids(const Table& table, int64_t column) {
  if (table.profile(column).all_integers) return false;
  bool has_any = false;
  table.for_each_row([&](int64_t /*line*/, auto cells) {
    const Cell cell = table.read(cells[column]);
    has_any = has_any || (cell.is_number() && !is_exact_integer(cell.real) &&
                          cells[column].find_first_not_of("+-0123456789") == std::string::npos);
  });
  return has_any;
}

KeyArray dataset_keys(hdf5::Dataset dataset, const ReadOptions& options) {
  if (!dataset.holds_text()) {
    ArrayPointer array = hdf5_array(std::move(dataset), options);
    return {array->description().packing ? widened(std::move(array), type_of<double>) : std::move(array)};
  }
  Array::Description description{.label = dataset.label,
                                 .name = dataset.name,
                                 .shape = dataset.shape,
                                 .type = {},
                                 .axes = hdf5_axes(dataset)};
  std::vector<std::string> texts = hdf5::read_texts(dataset.handle);
  if (dataset.holds_letters() && dataset.shape.size() > 1 && !description.axes.back().name.empty() &&
      !description.axes.back().coordinate) {
    std::vector<std::string> words;
    for (size_t index = 0; index < texts.size(); ++index)
      (index % dataset.shape.back() == 0 ? words.emplace_back() : words.back()) += texts[index];
    texts = std::move(words);
    description.shape.pop_back();
    description.axes.pop_back();
  }
  TextKeys codes;
  for (const std::string& text : texts)
    codes.add(text, text.empty() || std::ranges::count(options.missing, text) > 0);
  KeyArray keys = codes.finish(description);
  for (const std::string& text : keys.texts.value()) {
    if (const std::string valid = boost::locale::conv::utf_to_utf<char>(text); valid != text)
      throw bad_input("{}: a key like {} is not UTF-8 text; save the keys as UTF-8", dataset.label,
                      excerpt(valid));
  }
  return keys;
}

}  // namespace

void tell_of_kept_words(const Table& table, int64_t column, const Console& console) {
  const Sighting& kept = table.profile(column).not_a_number;
  if (!kept) return;
  console.notice(fmt::format("{}, line {}: {} is kept as text in column {}; --missing would make it missing",
                             table.file().path, kept.line, excerpt(kept.text), table.name(column)));
}

KeyArray column_keys(const Table& table, int64_t column, const Console& console, bool as_text) {
  const ColumnProfile& profile = table.profile(column);
  as_text = as_text || profile.is_declared_text;
  if (!as_text && !profile.words && !profile.leading_zeros && !has_long_ids(table, column))
    return {table_array(table, {column}, true)};
  const std::string& path = table.file().path;
  tell_of_kept_words(table, column, console);
  if (!as_text && profile.words && profile.holds_numbers()) {
    console.warning(fmt::format("{}, line {}: {} makes the keys of column {} text, and sorted as such", path,
                                profile.words.line, excerpt(profile.words.text), table.name(column)));
  }
  TextKeys codes(table.declared_values(column));
  table.for_each_row([&](int64_t /*line*/, auto cells) {
    codes.add(cells[column], table.read(cells[column]).is_missing_text());
  });
  return codes.finish({.label = path + ':' + table.name(column),
                       .name = table.name(column),
                       .shape = {table.rows()},
                       .type = {},
                       .axes = {{"row"}},
                       .origin = origin_in(table, {column})});
}

std::vector<KeyArray> open_keys(const Source& source, const ReadOptions& options, const Console& console,
                                bool also_holds_values) {
  std::vector<KeyArray> keys;
  if (!holds_arrays(source)) {
    const TextFile file = TextFile::load(source.path);
    const Table table = open_table(file, source, options, also_holds_values ? Console(false, true) : console);
    for (const int64_t column : table.selected()) keys.push_back(column_keys(table, column, console));
  } else if (holds_one_array(source)) {
    keys.push_back({open_array(source, options, console)});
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

}  // namespace rankwise::io
