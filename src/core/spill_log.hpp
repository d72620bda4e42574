// Blocks of bytes that wait outside the device's memory: on the host of a GPU, and then in scratch files.
#pragma once

#include "src/core/base/context.hpp"
#include "src/core/base/spill_buffer.hpp"

namespace rankwise {

class SpillLog {
 public:
  explicit SpillLog(const JobContext& context)
      : folder_(context.scratch_folder), room_(context.host_room_bytes) {}

  /// To be filled in. It is aligned for any element, and stays where it is.
  std::byte* append(int64_t bytes);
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
