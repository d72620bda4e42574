#include "src/io/sources/key_arrays.hpp"

#include <unordered_map>
#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/memory_array.hpp"
#include "src/io/arrays/npy.hpp"
#include "src/io/datasets/dataset_array.hpp"
#include "src/io/sources/ensemble.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/open_table.hpp"
#include "src/io/tables/text_codes.hpp"

namespace rankwise::io {
namespace {

DatasetPointer dataset_in(const std::string& path, const std::string& name) {
  return DatasetFile::open(path)->choose_one({name});
}

/// A name that the root lacks is looked for as CF has it, from the group of the values upwards.
std::string name_beside_values(const Source& source, const std::string& name) {
  const auto file = DatasetFile::open(source.first_file().path);
  if (file->find(name)) return name;
  for (const DatasetPointer& values : file->choose(source.beside.value_or(std::vector<std::string>()))) {
    if (const DatasetPointer found = values->sibling(name); found && file->find(found->name))
      return found->name;
  }
  return name;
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
ArrayPointer coded(DatasetTexts found, const TextCodes& known, const ReadOptions& options) {
  found.description.type = type_of<int64_t>;
  found.description.marker = missing_value<int64_t>();
  auto array = std::make_unique<MemoryArray<int64_t>>(found.description);
  std::ranges::transform(found.texts, array->values(), [&](const std::string& text) {
    if (is_missing_text(text, options)) return missing_value<int64_t>();
    const int64_t code = known.find(text);
    if (code < 0) throw bad_input("{} has changed while it was being read", found.description.label);
    return code;
  });
  return array;
}

TextDictionary sorted_texts(TextCodes found, const ReadOptions& options) {
  std::vector<TextList> lists;
  lists.push_back(std::move(found).texts());
  return make_dictionary(options.team, 1, std::move(lists)).texts;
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

/// What lacks the time axis of its file, as a region mask does, stands once for all files. So do the
/// coordinates of an ensemble.
ArrayPointer over_files(const Source& source, OpenFile open, const ReadOptions& options) {
  ArrayPointer first = open(0);
  const Array::Description& description = first->description();
  const bool has_times = !description.shape.empty() && description.axes[description.row_axis].is_time;
  if (options.stacks_files) {
    if (description.axes.size() == 1 && description.axes.front().name == description.name) return first;
    if (has_times) return ensemble_array(source, open, options);
  } else if (source.is_pattern() && !description.shape.empty() &&
             (has_times || kind_of(source) == SourceKind::one_array ||
              !has_time_axis(source.matches.front()))) {
    return joined_array(source.path + ':' + description.name, std::ssize(source.matches), std::move(open),
                        options.pairs_by_position, options.period.value_or(Period()));
  }
  if (!source.is_pattern()) return first;
  const std::vector<std::byte> bytes = all_bytes(*first);
  for (int64_t file = 1; file < std::ssize(source.matches); ++file) {
    const ArrayPointer other = open(file);
    if (other->description().shape == description.shape &&
        are_stored_alike(other->description(), description) && all_bytes(*other) == bytes)
      continue;
    if (options.stacks_files) return ensemble_array(source, open, options);
    throw bad_input("{} differs from {}, and has no time axis along which to join them",
                    other->description().label, description.label);
  }
  return first;
}

/// `read` gives the texts of each of the source's files.
KeyArray text_keys(const Source& source, const std::function<DatasetTexts(const std::string&)>& read,
                   const ReadOptions& options) {
  options.use->has_read_text = true;
  const std::vector<Source> files = source.files();
  TextCodes found;
  for (const Source& file : files) {
    for (const std::string& text : read(file.path).texts)
      is_missing_text(text, options) ? 0 : found.add(text);
  }
  TextDictionary texts = sorted_texts(std::move(found), options);
  const auto open = [=, known = std::make_shared<TextCodes>(texts.all())](int64_t file) {
    return coded(read(files[file].path), *known, options);
  };
  return {over_files(source, open, options), std::move(texts)};
}

/// Each number as shortly as it reads back.
KeyArray spelt_out(ArrayPointer numbers, const ReadOptions& options) {
  DatasetTexts found{numbers->description(), {}};
  found.description.packing.reset();
  const ElementType type = common_type({numbers->description()});
  TextCodes codes;
  TypeSet<int64_t, double>::visit(type, [&]<class T>(T) {
    for (const T number :
         read_values<T>(*widened(std::move(numbers), type), whole(found.description.shape), 1))
      found.texts.push_back(is_missing(number) ? "" : fmt::to_string(number + 0));
  });
  for (const std::string& text : found.texts) is_missing_text(text, options) ? 0 : codes.add(text);
  TextDictionary texts = sorted_texts(std::move(codes), options);
  const TextCodes known(texts.all());
  return {coded(std::move(found), known, options), std::move(texts)};
}

bool is_key_text(const Table& table, int64_t column, KeyType type) {
  const ColumnProfile& profile = table.profile(column);
  if (type == KeyType::numbers)
    return !profile.is_named_numbers && (profile.words || profile.is_declared_text);
  if (type == KeyType::text || profile.needs_text()) return true;
  const auto merging = merging_spellings(table, column);
  if (!merging || profile.is_quoted) return merging.has_value();
  throw bad_input(
      "{0}: {1} and {2} in column {3} are one number; give --text {4} to keep them apart, or --numbers {4}",
      table.path(), excerpt(merging->first), excerpt(merging->second), table.name(column),
      as_typed(table.name(column)));
}

KeyArray calendar_key(ArrayPointer array, const std::string& name, CalendarPart part, bool holds_seconds) {
  Array::Description description = array->description();
  description.name = name;
  KeyArray key{.array = redescribed(std::move(array), std::move(description)),
               .part = part,
               .holds_seconds = holds_seconds};
  if (auto spell = spelling_of(part)) key.texts = TextDictionary::computed(std::move(spell));
  return key;
}

std::vector<KeyArray> table_keys(const Table& table, const ReadOptions& options, const Logger& logger) {
  std::vector<KeyArray> keys;
  std::map<int64_t, std::shared_ptr<Array>> times;
  const auto add_columns = [&](const std::vector<int64_t>& columns) {
    for (const int64_t column : columns) keys.push_back(column_keys(table, column, logger, options.key_type));
  };
  if (table.selection().empty()) add_columns(table.all_columns());
  for (const std::string& item : table.selection()) {
    const std::optional<PartName> part =
        options.reads_calendar_keys ? calendar_key_of(table, item) : std::nullopt;
    if (!part) {
      add_columns(table.find_columns({item}));
      continue;
    }
    const int64_t column = table.find_columns({part->name}).front();
    std::shared_ptr<Array>& seconds = times[column];
    if (!seconds) seconds = table.read_times(column);
    keys.push_back(calendar_key(shared(seconds), item, part->part, true));
  }
  return keys;
}

}  // namespace

std::optional<PartName> calendar_key_of(const Table& table, const std::string& name) {
  return table.has_header() && table.find_name(name) ? std::nullopt : PartName::parse(name);
}

std::string name_of_times(const Source& source, const ReadOptions& options) {
  if (is_table(kind_of(source))) {
    ReadOptions of_all = options;
    of_all.uses_only_named_columns = false;
    const TablePointer table = open_value_table(source, of_all, Logger());
    for (const int64_t column : table->all_columns()) {
      if (table->looks_like_times(column)) return table->name(column);
    }
    throw bad_input(
        "{} has no column that looks like dates; name one, as in --by date.year, and see --date-format",
        source.path);
  }
  ReadOptions of_one = options;
  of_one.period.reset();
  const Array::Description values = open_array(source.first_file(), of_one, Logger())->description();
  if (const auto axis = std::ranges::find(values.axes, true, &Axis::is_time);
      axis != values.axes.end() && axis->coordinate)
    return axis->name;
  throw bad_input("{} has no axis of dates, in units such as 'days since 1950-01-01'", values.label);
}

KeyArray open_dataset_key(const Source& source, const std::string& name, const ReadOptions& options) {
  const std::optional<PartName> part = options.reads_calendar_keys ? PartName::parse(name) : std::nullopt;
  if (!part || DatasetFile::open(source.first_file().path)->find(name))
    return open_dataset(source, name_beside_values(source, name), options);
  ArrayPointer times = open_dataset(source, name_beside_values(source, part->name), options).array;
  const Calendar calendar = calendar_of(times->description()).value_or(Calendar::standard);
  times = decoded_seconds(std::move(times));
  if (!options.keeps_seconds) times = calendar_parts(std::move(times), calendar, part->part);
  KeyArray key = calendar_key(std::move(times), name, part->part, options.keeps_seconds);
  key.calendar = calendar;
  return key;
}

KeyArray open_dataset(const Source& source, const std::string& name, const ReadOptions& options) {
  const std::vector<Source> files = source.files();
  if (dataset_in(files.front().path, name)->holds_text())
    return text_keys(
        source, [name](const std::string& path) { return texts_in(path, name); }, options);
  return {over_files(
      source, [=](int64_t file) { return dataset_array(*dataset_in(files[file].path, name), options); },
      options)};
}

void tell_of_kept_words(const Table& table, int64_t column, const Logger& logger) {
  const Occurrences& kept = table.profile(column).not_a_number;
  if (!kept) return;
  logger.notice(fmt::format("{}: {} is kept as text in column {}; --missing would make it missing",
                            table.place(kept.line), kept.quoted(), table.name(column)));
}

std::optional<std::pair<std::string, std::string>> merging_spellings(const Table& table, int64_t column) {
  if (!table.profile(column).may_merge_spellings() || table.profile(column).is_named_numbers)
    return std::nullopt;
  const auto is_plain_whole = [](const std::string& text) {
    return text.find_first_of("eE") == std::string::npos &&
           text.find_first_not_of(".,0", text.find_first_of(".,")) == std::string::npos;
  };
  const std::vector<std::string> texts = std::move(table.read_columns({column}, {true}).texts[0]);
  std::unordered_map<double, const std::string*> spellings;
  for (const std::string& text : texts) {
    const Cell cell = table.read(text);
    if (!cell.is_number()) continue;
    const auto [known, is_new] = spellings.emplace(cell.real, &text);
    if (!is_new && !(is_plain_whole(text) && is_plain_whole(*known->second)))
      return std::pair(*known->second, text);
  }
  return std::nullopt;
}

KeyArray column_keys(const Table& table, int64_t column, const Logger& logger, KeyType type) {
  const ColumnProfile& profile = table.profile(column);
  if (!is_key_text(table, column, type)) return {table_array(table, {column}, true, table.holding_of_keys())};
  table.require_spelling(column);
  tell_of_kept_words(table, column, logger);
  if (type == KeyType::as_written && !profile.is_declared_text && profile.words && profile.holds_numbers()) {
    logger.notice(fmt::format("{}: {} makes the keys of column {} text, and sorted as such",
                              table.place(profile.words.line), profile.words.quoted(), table.name(column)));
  }
  CodedColumns codes = table.read_key_texts(column);
  ArrayPointer array = without_last_axis(with_empty_rows(table, std::move(codes.array)));
  Array::Description description = array->description();
  description.label = table.path() + ':' + table.name(column);
  description.marker = missing_value<int64_t>();
  description.column_names.clear();
  return {redescribed(std::move(array), std::move(description)), std::move(codes.texts[0]),
          !table.declared_values(column).empty()};
}

std::vector<KeyArray> open_keys(const Source& source, const ReadOptions& options, const Logger& logger,
                                bool also_holds_values) {
  std::vector<KeyArray> keys;
  const SourceKind kind = kind_of(source);
  if (is_table(kind)) {
    const TablePointer table = open_value_table(source, options, also_holds_values ? Logger() : logger);
    keys = table_keys(*table, options, logger);
  } else if (kind == SourceKind::one_array) {
    keys.push_back(holds_npy_text(source) ? text_keys(source, read_npy_texts, options)
                                          : KeyArray{open_array(source, options, logger)});
  } else {
    std::vector<std::string> names = source.selection;
    if (names.empty()) names = {DatasetFile::open(source.first_file().path)->choose_one({})->name};
    for (const std::string& name : names) keys.push_back(open_dataset_key(source, name, options));
  }
  for (KeyArray& key : keys) {
    if (!key.part && options.names(options.as_text, key.array->description().name) && !key.texts)
      key = spelt_out(std::move(key.array), options);
    if (key.array->description().packing) key.array = widened(std::move(key.array), type_of<double>);
  }
  return keys;
}

}  // namespace rankwise::io
