#include "src/io/text/text_file.hpp"

#include <zlib.h>

#include <iconv.h>
#include <algorithm>
#include <cstring>

#include "src/io/sources/limits.hpp"
#include "src/io/text/strings.hpp"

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

/// Null for a name that iconv does not know.
std::unique_ptr<void, int (*)(void*)> open_decoder(const std::string& encoding) {
  iconv_t decoder = encoding.empty() ? nullptr : iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<intptr_t>(decoder) == -1 ? nullptr : decoder, iconv_close};
}

}  // namespace

bool is_encoding(const std::string& name) { return open_decoder(name) != nullptr; }

LineBlocks::LineBlocks(const TextFile& file, int64_t offset)
    : file_(file),
      stream_(gzopen(file.path.c_str(), "rbe"), gzclose),
      decoder_(open_decoder(file.encoding)),
      offset_(offset),
      next_read_(std::min(first_block_bytes, file.team.block_bytes)) {
  if (!stream_) throw bad_input("cannot open {}: {}", file.path, std::strerror(errno));
  is_compressed_ = gzdirect(stream_.get()) == 0;
  if (!decoder_ && gzseek(stream_.get(), offset, SEEK_SET) < 0) throw bad_input("cannot read {}", file.path);
  for (int64_t left = decoder_ ? offset : 0; left > 0 && !has_ended_;) {
    buffer_.resize(std::min(left, first_block_bytes));
    const size_t count = read_decoded(buffer_);
    left -= static_cast<int64_t>(count);
    if (count == 0) break;
  }
}

size_t LineBlocks::read_stored(std::span<char> to) {
  const int count = gzread(stream_.get(), to.data(), to.size());
  int status = Z_OK;
  const std::string_view cause = gzerror(stream_.get(), &status);
  if (status != Z_OK)
    throw bad_input("{} is damaged or cut off ({})", file_.path, cause.substr(cause.rfind(": ") + 2));
  is_stored_read_ = static_cast<size_t>(count) < to.size();
  has_ended_ = is_stored_read_ && !decoder_;
  return count;
}

size_t LineBlocks::read_decoded(std::span<char> to) {
  if (const size_t held = undecoded_.size(); !is_stored_read_ && held < 4 * to.size()) {
    undecoded_.resize(4 * to.size());
    undecoded_.resize(held + read_stored(std::span(undecoded_).subspan(held)));
  }
  char* from = undecoded_.data();
  char* at = to.data();
  size_t left = undecoded_.size();
  size_t room = to.size();
  // Without input, iconv gives up a letter that it has held back in case an accent follows.
  const bool is_last = is_stored_read_ && left == 0;
  const bool has_failed = iconv(decoder_.get(), is_last ? nullptr : &from, &left, &at, &room) == SIZE_MAX;
  if (has_failed && (errno == EILSEQ || (errno == EINVAL && is_stored_read_)))
    throw bad_input("{} is not {} text; give --encoding the name of the one that it was saved in", file_.path,
                    file_.encoding);
  undecoded_.erase(0, from - undecoded_.data());
  has_ended_ = is_last;
  return to.size() - room;
}

void LineBlocks::read_more() {
  constexpr size_t longest_letter = 8;
  const auto wanted =
      std::clamp<size_t>(filled_, next_read_, limits::line_bytes / 4) + (decoder_ ? longest_letter : 0);
  next_read_ = std::min(2 * next_read_, file_.team.block_bytes);
  buffer_.resize(std::max(buffer_.size(), filled_ + wanted + 1 + padding));
  const std::span room(&buffer_[filled_], wanted);
  filled_ += decoder_ ? read_decoded(room) : read_stored(room);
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
    throw file_.error_at(
        next_line(),
        "this is not {} text; name the file's encoding, as in --encoding WINDOWS-1252 or --encoding UTF-16",
        decoder_ ? file_.encoding : "UTF-8");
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
