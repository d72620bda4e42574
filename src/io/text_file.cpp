#include "src/io/text_file.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/iostreams/copy.hpp>
#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_streambuf.hpp>
#include <boost/locale/utf.hpp>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "src/io/arff.hpp"

namespace rankwise::io {
namespace {

std::string read_bytes(const std::string& path) {
  namespace streams = boost::iostreams;
  std::ifstream file(path, std::ios::binary);
  if (!file) throw bad_input("cannot open {}: {}", path, std::strerror(errno));
  streams::filtering_istreambuf input;
  if (boost::iends_with(path, ".gz")) input.push(streams::gzip_decompressor());
  input.push(file);
  std::string bytes;
  bytes.reserve(std::filesystem::file_size(path) + 1);
  try {
    streams::copy(input, streams::back_inserter(bytes), 1 << 16);
  } catch (const std::ios::failure& error) {
    throw bad_input("{} is damaged or cut off ({})", path, error.what());
  }
  return bytes;
}

void unify_line_ends(std::string& text) {
  size_t kept = std::min(text.find('\r'), text.size());
  for (size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r') {
      text[kept++] = text[at];
    } else if (text[at + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
  if (!text.ends_with('\n')) text += '\n';
}

}  // namespace

TextFile TextFile::load(const std::string& path) {
  namespace utf = boost::locale::utf;
  TextFile file{path, read_bytes(path)};
  if (file.text.starts_with("\xEF\xBB\xBF")) file.text.erase(0, 3);
  unify_line_ends(file.text);
  for (auto at = file.text.cbegin(); at != file.text.cend();) {
    const auto start = at;
    const utf::code_point letter = utf::utf_traits<char>::decode(at, file.text.cend());
    if (letter == 0 || letter == utf::illegal || letter == utf::incomplete) {
      throw file.error_at(1 + std::count(file.text.cbegin(), start, '\n'),
                          "this is not UTF-8 text; save the file as UTF-8");
    }
  }
  if (is_arff(file)) return convert_arff(file);
  return file;
}

std::string excerpt(std::string_view text) {
  size_t length = 40;
  if (text.size() <= length) return fmt::format("'{}'", text);
  while (boost::locale::utf::utf_traits<char>::is_trail(text[length])) --length;
  return fmt::format("'{}...'", text.substr(0, length));
}

}  // namespace rankwise::io
