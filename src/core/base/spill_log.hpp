// Blocks of bytes that wait in host memory, and past a limit in scratch files.
#pragma once

#include <span>

#include "src/core/base/context.hpp"
#include "src/core/base/spill_buffer.hpp"

namespace rankwise {

class SpillLog {
 public:
  /// What passes `room` bytes goes to files in `folder`.
  SpillLog(int64_t room, std::string folder) : folder_(std::move(folder)), room_(room) {}
  explicit SpillLog(const JobContext& context)
      : SpillLog(context.host_room_bytes, std::string(context.scratch_folder)) {}

  /// To be filled in. It is aligned for any element, and stays where it is.
  std::byte* append(int64_t bytes);
  /// Returns where the copy lies.
  const std::byte* append(std::span<const std::byte> bytes, int threads);
  /// Lets go of the pages that have been used.
  void page_out() const;

 private:
  std::string folder_;
  int64_t room_;
  std::vector<SpillBuffer> buffers_;
  int64_t total_bytes_ = 0;
  Range free_;  ///< Of the last buffer.
};

}  // namespace rankwise
