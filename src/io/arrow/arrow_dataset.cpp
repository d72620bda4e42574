#include "src/io/arrow/arrow_dataset.hpp"

#include <arrow/util/uri.h>

#include <filesystem>

#include "src/io/text/strings.hpp"

namespace rankwise::io {
namespace {

using FolderKeys = std::map<std::string, std::optional<std::string>>;

/// The `key=value` folders of `path` that are not among those of `common`.
FolderKeys keys_of_folders(const std::filesystem::path& path, const std::filesystem::path& common) {
  const std::filesystem::path folder = path.parent_path();
  FolderKeys keys;
  for (auto part = std::mismatch(folder.begin(), folder.end(), common.begin(), common.end()).first;
       part != folder.end(); ++part) {
    const std::string name = *part;
    const size_t sign = name.find('=');
    if (sign == 0 || sign == std::string::npos) continue;
    const std::string value = name.substr(sign + 1);
    const std::string key = arrow::util::UriUnescape(name.substr(0, sign));
    keys[key] =
        value == "__HIVE_DEFAULT_PARTITION__" ? std::nullopt : std::optional(arrow::util::UriUnescape(value));
    require_utf8(key + keys[key].value_or(""), "the name of " + folder.string());
  }
  return keys;
}

/// pandas stores an index that has no name as such a column.
bool is_row_numbers(const arrow::Field& field) {
  return field.name().starts_with("__index_level_") && arrow::is_integer(field.type()->id());
}

/// None if no column can have both.
std::optional<ArrowKind> common_kind(ArrowKind a, ArrowKind b) {
  if (a == b || b == ArrowKind::nulls) return a;
  if (a == ArrowKind::nulls) return b;
  if (std::max(a, b) == ArrowKind::large_integers) return ArrowKind::integers;
  return std::max(a, b) <= ArrowKind::doubles ? std::optional(ArrowKind::doubles) : std::nullopt;
}

}  // namespace

ArrowDataset::ArrowDataset(const Source& source, const ReadTeam& team) {
  const std::vector<Source> parts = source.files();
  files.resize(parts.size());
  team.alone().run(std::ssize(parts), [&](int64_t file) { files[file] = BatchFile::open(parts[file].path); });
  int64_t rows = 0;
  for (size_t file = 0; file < files.size(); ++file) {
    add_fields(file);
    first_rows.push_back(rows);
    for (int index = 0; const int64_t more : files[file]->batch_rows()) {
      if (more > 0) batches.push_back({static_cast<int64_t>(file), index, {rows, rows + more}});
      rows += more;
      ++index;
    }
  }
  add_folders(source);
}

void ArrowDataset::add_fields(size_t file) {
  const arrow::Schema& schema = files[file]->schema();
  const std::string& first = files.front()->path();
  const std::string& path = files[file]->path();
  const auto lacks = [](const std::string& has, const std::string& name, const std::string& other) {
    return bad_input("{} has the column {}, and {} does not; the parts of a table need the same columns", has,
                     excerpt(name), other);
  };
  std::multimap<std::string, int> unmatched;
  for (int field = 0; field < schema.num_fields(); ++field) {
    const std::string& name = schema.field(field)->name();
    require_utf8(name, "the name of a column of " + path);
    if (is_row_numbers(*schema.field(field))) continue;
    unmatched.emplace(name, field);
    if (file == 0) columns.push_back({name});
  }
  for (Column& column : columns) {
    const auto found = unmatched.lower_bound(column.name);
    if (found == unmatched.end() || found->first != column.name) throw lacks(first, column.name, path);
    const arrow::DataType& type = *schema.field(column.fields.emplace_back(found->second))->type();
    unmatched.erase(found);
    const std::optional<ArrowKind> kind = common_kind(column.kind, kind_of_type(type));
    if (!kind) {
      throw bad_input(
          "column {} is {} in {}, and {} in an earlier part; the parts of a table need the same types",
          excerpt(column.name), type.ToString(), path, column.type_name);
    }
    if (column.kind == ArrowKind::nulls) column.type_name = type.ToString();
    column.kind = *kind;
  }
  if (!unmatched.empty()) throw lacks(path, unmatched.begin()->first, first);
}

void ArrowDataset::add_folders(const Source& source) {
  std::vector<FolderKeys> of_files;
  of_files.reserve(files.size());
  for (const auto& file : files) {
    const FolderKeys& keys = of_files.emplace_back(keys_of_folders(file->path(), source.path));
    if (!std::ranges::equal(keys, of_files.front(), {}, &FolderKeys::value_type::first,
                            &FolderKeys::value_type::first))
      throw bad_input(
          "the folders of {} name other keys than those of {}; the parts of a table need the same columns",
          file->path(), files.front()->path());
  }
  for (const auto& entry : of_files.front()) {
    if (std::ranges::count(columns, entry.first, &Column::name) > 0) continue;
    Column& column = columns.emplace_back(Column{entry.first, ArrowKind::text});
    for (const FolderKeys& keys : of_files) column.of_folders.push_back(keys.at(entry.first));
  }
}

}  // namespace rankwise::io
