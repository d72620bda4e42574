// A text file, read in blocks of whole lines.
#pragma once

#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "src/io/sources/read_team.hpp"

struct gzFile_s;

namespace rankwise::io {

/// The start of a line. Offsets count the bytes of the text, after inflating and decoding.
struct Position {
  int64_t offset = 0;
  int64_t line = 1;
};

/// The records that start from `begin` on, and before the offset `end`.
struct Stretch {
  Position begin;
  int64_t end = std::numeric_limits<int64_t>::max();
};

struct TextFile {
  std::string path;
  ReadTeam team = {};
  std::string encoding = {};  ///< Empty for UTF-8.

  std::string place(int64_t line) const { return fmt::format("{}, line {}", path, line); }

  template <class... Args>
  Refusal error_at(int64_t line, fmt::format_string<Args...> cause, Args&&... args) const {
    return bad_input("{}: {}", place(line), fmt::format(cause, std::forward<Args>(args)...));
  }
};

/// Whether iconv knows the name.
bool is_encoding(const std::string& name);

/// Inflates gzip, decodes to UTF-8, drops a byte-order mark, and ends every line in "\n" or "\r\n".
class LineBlocks {
 public:
  /// This many bytes past a block may be read.
  static constexpr size_t padding = 32;

  LineBlocks(const TextFile& file, int64_t offset);

  /// The last `kept` bytes of the block before, which start at `line`, and more lines unless the file has
  /// ended. A line that is too long or not UTF-8 is refused when it is the next one.
  std::string_view next(size_t kept, int64_t line);
  /// Where the last block ends.
  int64_t end_offset() const { return offset_ + static_cast<int64_t>(block_); }
  /// If not, reaching an offset takes reading all before it.
  bool is_seekable() const { return !is_compressed_ && !decoder_; }

 private:
  /// These fill all of `to` unless the file ends, or nearly so, and return how much.
  size_t read_stored(std::span<char> to);
  size_t read_decoded(std::span<char> to);
  void read_more();
  /// The end of the last whole line past `from`, or `from`.
  size_t end_of_lines(size_t from);

  const TextFile& file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
  std::unique_ptr<void, int (*)(void*)> decoder_;
  std::string undecoded_;
  bool is_stored_read_ = false;
  bool is_compressed_ = false;
  bool has_ended_ = false;
  std::string buffer_;
  int64_t offset_;  ///< Of the buffer.
  size_t block_ = 0;
  size_t filled_ = 0;
  int64_t next_read_;
};

}  // namespace rankwise::io
