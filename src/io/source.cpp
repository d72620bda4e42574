#include "src/io/source.hpp"

#include <glob.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>

#include "src/io/text/records.hpp"

namespace rankwise::io {
namespace {

namespace fs = std::filesystem;

/// Sorted by bytes.
std::vector<std::string> paths_named(const std::string& name) {
  if (std::error_code error; fs::exists(name, error)) return {name};
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(name.c_str(), GLOB_TILDE, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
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
  for (const std::string& path : source.matches) {
    std::error_code error;
    if (fs::is_directory(path, error)) throw bad_input("{} is a folder; name a file in it", path);
    if (!fs::exists(path, error)) throw bad_input("{} is a link to no file", path);
    if (!fs::is_regular_file(path, error))
      throw bad_input("{} is a pipe or a device; save its data to a file first", path);
  }
  return source.matches.size() == 1 ? source.first_file() : source;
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

std::vector<std::string> split_list(const std::string& text) {
  Records records(text, {});
  if (!records.next()) return {};
  if (!records.problem().empty()) throw wrong_usage("the list {}: {}", text, records.problem());
  return {records.cells().begin(), records.cells().end()};
}

}  // namespace rankwise::io
