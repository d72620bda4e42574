#include "src/io/source.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>

#include "kernels/runtime/error.hpp"
#include "src/io/records.hpp"

namespace rankwise::io {
namespace {

namespace fs = std::filesystem;

/// The length of the longest part before a colon, or of the whole, that names something on disk.
size_t path_length(const std::string& text) {
  std::error_code error;
  size_t end = text.size();
  while (end != 0 && end != std::string::npos && !fs::exists(text.substr(0, end), error))
    end = text.rfind(':', end - 1);
  return end == std::string::npos ? 0 : end;
}

}  // namespace

bool Source::exists(const std::string& text) { return path_length(text) != 0; }

Source Source::parse(const std::string& text) {
  const size_t length = path_length(text);
  if (length == 0) throw bad_input("{}: no such file", text.substr(0, text.rfind(':')));
  Source source{text.substr(0, length),
                length < text.size() ? split_list(text.substr(length + 1)) : std::vector<std::string>()};
  if (fs::is_directory(source.path)) throw bad_input("{} is a folder; name a file in it", source.path);
  if (!fs::is_regular_file(source.path))
    throw bad_input("{} is a pipe or a device; save its data to a file first", source.path);
  return source;
}

std::string Source::extension() const {
  fs::path name = boost::to_lower_copy(path);
  if (name.extension() == ".gz") name.replace_extension();
  return name.extension();
}

std::vector<std::string> split_list(const std::string& text) {
  Records records(text, ',', "");
  if (!records.next()) return {};
  if (!records.problem().empty()) throw wrong_usage("the list {}: {}", text, records.problem());
  return {records.cells().begin(), records.cells().end()};
}

}  // namespace rankwise::io
