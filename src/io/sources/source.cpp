#include "src/io/sources/source.hpp"

#include <glob.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "src/io/sources/source_kind.hpp"
#include "src/io/text/records.hpp"
#include "src/io/zarr/zarr_store.hpp"

namespace rankwise::io {
namespace {

namespace fs = std::filesystem;

/// With each run of digits as its length and then its value, so that 2 sorts before 10.
std::string natural_key(std::string_view name) {
  constexpr const char* digits = "0123456789";
  std::string key;
  while (!name.empty()) {
    const size_t start = std::min(name.find_first_of(digits), name.size());
    const size_t end = std::min(name.find_first_not_of(digits, start), name.size());
    const size_t first = std::min(name.find_first_not_of('0', start), end);
    key += name.substr(0, start);
    if (end > start) key += fmt::format("{:04}{}", end - first, name.substr(first, end - first));
    name.remove_prefix(end);
  }
  return key;
}

std::vector<std::string> in_natural_order(std::vector<std::string> paths) {
  std::vector<std::pair<std::string, std::string>> keyed;
  keyed.reserve(paths.size());
  for (std::string& path : paths) keyed.emplace_back(natural_key(path), path);
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, paths.begin(), [](auto& each) { return std::move(each.second); });
  return paths;
}

/// In natural order.
std::vector<std::string> paths_named(const std::string& name) {
  if (std::error_code error; fs::exists(name, error)) return {name};
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(name.c_str(), GLOB_TILDE, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return in_natural_order(std::move(paths));
}

/// The files below a folder, but for those that Hive's convention hides. Refuses any other than Parquet and
/// Arrow.
std::vector<std::string> parts_in(const std::string& folder) {
  if (fs::path(folder + '/').lexically_normal().parent_path().extension() == ".zarr")
    throw bad_input("{} is no store of Zarr: it has no zarr.json, .zgroup or .zarray", folder);
  std::vector<std::string> paths;
  try {
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
         entry != end; ++entry) {
      const std::string name = entry->path().filename();
      if (name == "_delta_log" || name == ".hoodie" || name.ends_with(".metadata.json"))
        throw bad_input(
            "{} is a table of Delta Lake, Hudi or Iceberg, whose files may hold deleted rows; export it as "
            "Parquet",
            folder);
      if (name.starts_with('_') || name.starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory()) {
        paths.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw bad_input("cannot list {}: {}", folder, error.code().message());
  }
  if (std::ranges::none_of(paths, is_arrow_file))
    throw bad_input("{} is a folder; name a file in it", folder);
  if (const auto other = std::ranges::find_if_not(paths, is_arrow_file); other != paths.end())
    throw bad_input(
        "{} is neither Parquet nor Arrow, as the other parts of {} are; move it, or give a pattern", *other,
        folder);
  return in_natural_order(std::move(paths));
}

/// The length of the longest part before a colon, or of the whole, that names something on disk.
size_t path_length(const std::string& text) {
  size_t end = text.size();
  while (end != 0 && end != std::string::npos && paths_named(text.substr(0, end)).empty())
    end = text.rfind(':', end - 1);
  return end == std::string::npos ? 0 : end;
}

}  // namespace

bool Source::exists(const std::string& text) { return path_length(text) != 0; }

Source Source::parse(const std::string& text) {
  const size_t length = path_length(text);
  if (length == 0) throw bad_input("{}: no such file", text.substr(0, text.rfind(':')));
  Source source{text.substr(0, length),
                length < text.size() ? split_list(text.substr(length + 1)) : std::vector<std::string>(),
                paths_named(text.substr(0, length))};
  std::error_code error;
  for (const std::string& match : std::exchange(source.matches, {})) {
    const std::vector<std::string> parts =
        fs::is_directory(match, error) && !is_zarr(match) ? parts_in(match) : std::vector{match};
    source.matches.insert(source.matches.end(), parts.begin(), parts.end());
  }
  for (const std::string& path : source.matches) {
    if (!fs::exists(path, error)) throw bad_input("{} is a link to no file", path);
    if (!fs::is_regular_file(path, error) && !is_zarr(path))
      throw bad_input("{} is a pipe or a device; save its data to a file first", path);
  }
  const std::string& first = source.matches.front();
  const bool has_folder_keys =
      first != source.path && first.find('=') != std::string::npos && is_arrow_file(first);
  return source.matches.size() == 1 && !has_folder_keys ? source.first_file() : source;
}

std::vector<Source> Source::files() const {
  if (!is_pattern()) return {*this};
  std::vector<Source> sources;
  sources.reserve(matches.size());
  for (const std::string& match : matches) sources.push_back({match, selection, {}, beside});
  return sources;
}

std::string Source::extension() const {
  fs::path name = boost::to_lower_copy(first_file().path);
  if (name.extension() == ".gz") name.replace_extension();
  return name.extension();
}

bool ReadOptions::names(const std::vector<std::string>& selection, const std::string& name) const {
  if (std::ranges::count(selection, name) == 0) return false;
  use->typed_columns.insert(name);
  return true;
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_./:,=+@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  return !word.empty() && std::ranges::all_of(word, is_plain)
             ? word
             : "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

std::string as_listed(std::string_view item) {
  const std::string text(item);
  return text.find_first_of(",\"") == std::string::npos
             ? text
             : '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

std::string as_typed(std::string_view item) { return shell_word(as_listed(item)); }

std::vector<std::string> split_list(const std::string& text) {
  Records records(text, {});
  if (!records.next()) return {};
  if (!records.problem().empty()) throw wrong_usage("the list {}: {}", text, records.problem());
  return {records.cells().begin(), records.cells().end()};
}

}  // namespace rankwise::io
