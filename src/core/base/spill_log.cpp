#include "src/core/base/spill_log.hpp"

namespace rankwise {

std::byte* SpillLog::append(int64_t bytes) {
  constexpr int64_t least_bytes = 1 << 20;
  if (!buffers_.empty()) buffers_.back().page_out();
  bytes = round_up(bytes, int64_t{sizeof(int64_t)});
  if (buffers_.empty() || bytes > free_.size()) {
    free_ = {0, std::max({bytes, least_bytes, total_bytes_ / 4})};
    buffers_.emplace_back(free_.end, room_ - total_bytes_, folder_);
    total_bytes_ += free_.end;
  }
  return buffers_.back().data() + std::exchange(free_.begin, free_.begin + bytes);
}

const std::byte* SpillLog::append(std::span<const std::byte> bytes, int threads) {
  std::byte* const place = append(std::ssize(bytes));
  make_cpu_stream(threads)->copy(place, bytes.data(), std::ssize(bytes));
  return place;
}

void SpillLog::page_out() const {
  for (const SpillBuffer& buffer : buffers_) buffer.page_out();
}

}  // namespace rankwise
