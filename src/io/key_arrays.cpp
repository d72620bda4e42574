#include "src/io/key_arrays.hpp"

#include "kernels/primitives/missing.hpp"
#include "src/io/array_views.hpp"
#include "src/io/datasets/dataset_array.hpp"
#include "src/io/joined_array.hpp"
#include "src/io/memory_array.hpp"
#include "src/io/open_array.hpp"
#include "src/io/source_kind.hpp"
#include "src/io/tables/open_table.hpp"
#include "src/io/tables/text_codes.hpp"

namespace rankwise::io {
namespace {

DatasetPointer dataset_in(const std::string& path, const std::string& name) {
  return DatasetFile::open(path)->choose_one({name});
}

DatasetTexts texts_in(const std::string& path, const std::string& name) {
  const DatasetPointer dataset = dataset_in(path, name);
  if (!dataset->holds_text())
    throw bad_input("{} is not text, as it is in the pattern's first file", dataset->label);
  return dataset_texts(*dataset);
}

bool is_missing_text(const std::string& text, const ReadOptions& options) {
  return text.empty() || std::ranges::count(options.missing, text) > 0;
}

/// `known` has all of the texts.
ArrayPointer coded(DatasetTexts found, TextCodes& known, const ReadOptions& options) {
  found.description.type = type_of<int64_t>;
  found.description.marker = missing_value<int64_t>();
  auto array = std::make_unique<MemoryArray<int64_t>>(found.description);
  std::ranges::transform(found.texts, array->values(), [&](const std::string& text) {
    return is_missing_text(text, options) ? missing_value<int64_t>() : known.add(text);
  });
  return array;
}

bool has_time_axis(const std::string& path) {
  return std::ranges::any_of(DatasetFile::open(path)->choose({}, {}, true),
                             [](const DatasetPointer& dataset) {
                               return dataset->is_scale && are_time_units(dataset->attribute("units").text);
                             });
}

std::vector<std::byte> all_bytes(Array& array) {
  const Array::Description& description = array.description();
  std::vector<std::byte> bytes(volume(description.shape) * description.type.bytes);
  if (!bytes.empty()) array.read(whole(description.shape), bytes.data(), 1);
  return bytes;
}

/// What lacks the time axis of its file, as a region mask does, stands once for all files.
ArrayPointer over_files(const Source& source, OpenFile open, const Console& console) {
  ArrayPointer first = open(0);
  if (!source.is_pattern()) return first;
  const Array::Description& description = first->description();
  if (!description.shape.empty() &&
      (description.axes[description.row_axis].is_time || !has_time_axis(source.matches.front())))
    return joined_array(source.path + ':' + description.name, std::ssize(source.matches), std::move(open),
                        console);
  const std::vector<std::byte> bytes = all_bytes(*first);
  for (int64_t file = 1; file < std::ssize(source.matches); ++file) {
    const ArrayPointer other = open(file);
    if (other->description().shape == description.shape &&
        are_stored_alike(other->description(), description) && all_bytes(*other) == bytes)
      continue;
    throw bad_input("{} differs from {}, and has no time axis along which to join them",
                    other->description().label, description.label);
  }
  return first;
}

}  // namespace

KeyArray open_dataset(const Source& source, const std::string& name, const ReadOptions& options,
                      const Console& console) {
  const std::vector<std::string> paths = source.is_pattern() ? source.matches : std::vector{source.path};
  if (!dataset_in(paths.front(), name)->holds_text())
    return {over_files(
        source, [=](int64_t file) { return dataset_array(*dataset_in(paths[file], name), options); },
        console)};

  TextCodes found;
  for (const std::string& path : paths) {
    for (const std::string& text : texts_in(path, name).texts)
      is_missing_text(text, options) ? 0 : found.add(text);
  }
  std::vector<std::string> texts = std::move(found).order().texts;
  const auto open = [=, known = std::make_shared<TextCodes>(texts)](int64_t file) {
    return coded(texts_in(paths[file], name), *known, options);
  };
  return {over_files(source, open, console), std::move(texts)};
}

void tell_of_kept_words(const Table& table, int64_t column, const Console& console) {
  const Sighting& kept = table.profile(column).not_a_number;
  if (!kept) return;
  console.notice(fmt::format("{}: {} is kept as text in column {}; --missing would make it missing",
                             table.place(kept.line), kept.quoted(), table.name(column)));
}

KeyArray column_keys(const Table& table, int64_t column, const Console& console, bool as_text) {
  const ColumnProfile& profile = table.profile(column);
  if (!as_text && !profile.needs_text()) return {table_array(table, {column}, true)};
  table.require_spelling(column);
  tell_of_kept_words(table, column, console);
  if (!as_text && !profile.is_declared_text && profile.words && profile.holds_numbers()) {
    console.warning(fmt::format("{}: {} makes the keys of column {} text, and sorted as such",
                                table.place(profile.words.line), profile.words.quoted(), table.name(column)));
  }
  Features codes = table.read_columns({column}, {true});
  ArrayPointer array = without_last_axis(std::move(codes.array));
  Array::Description description = array->description();
  description.label = table.path() + ':' + table.name(column);
  description.marker = missing_value<int64_t>();
  description.column_names.clear();
  return {redescribed(std::move(array), std::move(description)), std::move(codes.texts[0]),
          !table.declared_values(column).empty()};
}

std::vector<KeyArray> open_keys(const Source& source, const ReadOptions& options, const Console& console,
                                bool also_holds_values) {
  std::vector<KeyArray> keys;
  const SourceKind kind = kind_of(source);
  if (is_table(kind)) {
    const TablePointer table =
        open_value_table(source, options, also_holds_values ? Console(false, true) : console);
    for (const int64_t column : table->selected()) keys.push_back(column_keys(*table, column, console));
  } else if (kind == SourceKind::one_array) {
    keys.push_back({open_array(source, options, console)});
  } else {
    std::vector<std::string> names = source.selection;
    if (names.empty()) names = {DatasetFile::open(source.first_file().path)->choose_one({})->name};
    for (const std::string& name : names) keys.push_back(open_dataset(source, name, options, console));
  }
  for (KeyArray& key : keys) {
    if (key.array->description().packing) key.array = widened(std::move(key.array), type_of<double>);
  }
  return keys;
}

}  // namespace rankwise::io
