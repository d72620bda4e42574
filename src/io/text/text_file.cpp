#include "src/io/text/text_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "src/io/limits.hpp"
#include "src/io/strings.hpp"

namespace rankwise::io {
namespace {

// Many readers want only a file's first lines.
constexpr int64_t first_block_bytes = 1 << 14;

/// Old Macs end lines with "\r" alone. `lines` must be followed by one more byte.
void mend_lone_returns(std::span<char> lines) {
  char* const end = lines.data() + lines.size();
  for (char* at = lines.data(); (at = static_cast<char*>(std::memchr(at, '\r', end - at))) != nullptr; ++at) {
    if (at[1] != '\n') *at = '\n';
  }
}

}  // namespace

LineBlocks::LineBlocks(const TextFile& file, int64_t offset)
    : file_(file),
      stream_(gzopen(file.path.c_str(), "rbe"), gzclose),
      offset_(offset),
      next_read_(std::min(first_block_bytes, file.crew.block_bytes)) {
  if (!stream_) throw bad_input("cannot open {}: {}", file.path, std::strerror(errno));
  is_compressed_ = gzdirect(stream_.get()) == 0;
  if (gzseek(stream_.get(), offset, SEEK_SET) < 0) throw bad_input("cannot read {}", file.path);
}

void LineBlocks::read_more() {
  const auto wanted = std::clamp<size_t>(filled_, next_read_, limits::line_bytes / 4);
  next_read_ = std::min(2 * next_read_, file_.crew.block_bytes);
  buffer_.resize(std::max(buffer_.size(), filled_ + wanted + 1 + padding));
  const int count = gzread(stream_.get(), &buffer_[filled_], wanted);
  int status = Z_OK;
  const std::string_view cause = gzerror(stream_.get(), &status);
  if (status != Z_OK)
    throw bad_input("{} is damaged or cut off ({})", file_.path, cause.substr(cause.rfind(": ") + 2));
  filled_ += count;
  has_ended_ = static_cast<size_t>(count) < wanted;
  if (has_ended_ && filled_ > 0 && buffer_[filled_ - 1] != '\n') buffer_[filled_++] = '\n';
}

size_t LineBlocks::end_of_lines(size_t from) {
  if (filled_ > from) mend_lone_returns({&buffer_[from], filled_ - from - 1});
  const void* const last = memrchr(&buffer_[from], '\n', filled_ - from);
  return last != nullptr ? static_cast<const char*>(last) - buffer_.data() + 1 : from;
}

std::string_view LineBlocks::next(size_t kept, int64_t line) {
  const size_t dropped = block_ - kept;
  std::memmove(buffer_.data(), &buffer_[dropped], filled_ -= dropped);
  offset_ += static_cast<int64_t>(dropped);
  const auto next_line = [&] { return line + std::count(buffer_.data(), &buffer_[kept], '\n'); };
  do {
    if (!has_ended_) read_more();
    block_ = end_of_lines(kept);
  } while (block_ == kept && !has_ended_ && filled_ - kept <= limits::line_bytes);

  const std::string_view unseen(&buffer_[kept], filled_ - kept);
  const size_t first_length = std::min(unseen.find('\n'), unseen.size());
  const size_t text_bytes = utf8_length(unseen.substr(0, std::max(block_ - kept, first_length)));
  const bool is_too_long = first_length > limits::line_bytes;
  if (text_bytes < (is_too_long ? first_length / 2 : first_length))
    throw file_.error_at(next_line(), "this is not UTF-8 text; save the file as UTF-8");
  if (is_too_long) {
    throw file_.error_at(next_line(),
                         "the line is longer than {}, the limit; wider data belongs in HDF5 or .npy",
                         readable_bytes(limits::line_bytes));
  }
  block_ = kept + (unseen.substr(0, text_bytes).rfind('\n') + 1);

  std::string_view lines(buffer_.data(), block_);
  if (offset_ == 0 && lines.starts_with("\xEF\xBB\xBF")) lines.remove_prefix(3);
  return lines;
}

}  // namespace rankwise::io
