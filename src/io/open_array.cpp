#include "src/io/open_array.hpp"

#include "src/io/datasets/dataset_array.hpp"
#include "src/io/joined_array.hpp"
#include "src/io/key_arrays.hpp"
#include "src/io/npy.hpp"
#include "src/io/picked_columns.hpp"
#include "src/io/source_kind.hpp"
#include "src/io/tables/open_table.hpp"
#include "src/io/vector_files.hpp"

namespace rankwise::io {
namespace {

ArrayPointer numbers_of_table(const Table& table, const ReadOptions& options, const Console& console) {
  std::vector<int64_t> used;
  std::vector<int64_t> text;
  for (const int64_t column : unclaimed_columns(table, options))
    (table.selection().empty() && table.profile(column).is_text() ? text : used).push_back(column);
  if (used.empty()) {
    std::ranges::stable_sort(text, std::greater(),
                             [&](int64_t column) { return table.profile(column).may_be_meant_as_numbers(); });
    table.require_numbers(text);
    throw bad_input(
        "{} has only text, such as codes with leading zeros; select a column to take it as numbers",
        table.path());
  }

  ArrayPointer array = table_array(table, used, true);
  console.notice(fmt::format("{}: using {}: {}", table.path(), counted(std::ssize(used), "column"),
                             table.list_names(used)));
  if (!text.empty())
    console.notice(fmt::format("{}: left out as text: {}", table.path(), table.list_names(text)));
  for (const int64_t column : text) {
    const ColumnProfile& profile = table.profile(column);
    if (!profile.may_be_meant_as_numbers()) continue;
    console.warning(fmt::format("{}: column {} is left out for {} such as {}; see --missing and --decimal",
                                table.place(profile.words.line), table.name(column),
                                counted(profile.words.count, "word"), profile.words.quoted()));
  }
  return array;
}

ArrayPointer numbers_of_datasets(const Source& source, const ReadOptions& options) {
  const auto file = DatasetFile::open(source.path);
  if (source.selection.empty()) {
    std::vector<std::string> others = options.ignore;
    others.insert(others.end(), options.claimed.begin(), options.claimed.end());
    return dataset_array(*file->choose_one({}, others), options);
  }
  std::vector<ArrayPointer> arrays;
  for (const DatasetPointer& dataset : file->choose(source.selection, options.ignore))
    arrays.push_back(dataset_array(*dataset, options));
  return arrays.size() == 1 ? std::move(arrays.front()) : side_by_side(source.path, std::move(arrays));
}

ArrayPointer open_file_array(const Source& source, const ReadOptions& options) {
  const SourceKind kind = kind_of(source);
  if (is_table(kind)) throw bad_input("{} is a table, and the pattern's first file is none", source.path);
  if (kind != SourceKind::one_array) return numbers_of_datasets(source, options);
  if (!source.selection.empty() || !options.ignore.empty()) {
    throw bad_input(
        "{} holds one array, without datasets or named columns to choose from; keys and labels need a file "
        "of their own",
        source.path);
  }
  return is_vector_file(source) ? open_vectors(source, options) : open_npy(source, options);
}

/// Opening the further coordinates of a pattern compares those that do not change with time.
void require_same_grid(const Source& pattern) {
  const auto file = DatasetFile::open(pattern.matches.front());
  for (const std::string& name : file->choose(pattern.selection).front()->attribute("coordinates").words()) {
    if (const DatasetPointer found = file->find(name); found && !found->shape.empty() && !found->is_scale)
      open_dataset(pattern, name, {}, {false, true});
  }
}

}  // namespace

ArrayPointer open_array(const Source& source, const ReadOptions& options, const Console& console) {
  const SourceKind kind = kind_of(source);
  if (is_table(kind)) return numbers_of_table(*open_value_table(source, options, console), options, console);
  if (!source.is_pattern()) return open_file_array(source, options);

  std::vector<Source> files = source.files();
  if (kind == SourceKind::datasets && source.selection.empty()) {
    const std::string only = open_file_array(files.front(), options)->description().name;
    for (Source& file : files) file.selection = {only};
  }
  if (kind == SourceKind::datasets) require_same_grid(source.selecting(files.front().selection));
  const int64_t count = std::ssize(files);
  ArrayPointer array = joined_array(
      source.path, count,
      [files = std::move(files), options](int64_t file) { return open_file_array(files[file], options); },
      console);
  const Array::Description& joined = array->description();
  console.notice(fmt::format("{}: {} in {}", source.path, counted(joined.shape[joined.row_axis], "row"),
                             counted(count, "file")));
  return array;
}

}  // namespace rankwise::io
