// Host memory that lies in a scratch file if it is too large to be held.
#pragma once

#include <string>

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// The descriptor of an empty file without a name. An empty `folder` becomes the temporary one. `which` is
/// for messages.
int open_scratch_file(std::string& folder, const std::string& which);
Refusal no_scratch_file(const std::string& folder, const std::string& which, const std::string& cause);

/// Copies share the memory. The file has no name, so it goes with the process, however that ends.
class SpillBuffer {
 public:
  SpillBuffer() = default;
  /// It is spilled if `bytes` pass `room`. An empty `folder` stands for the temporary one. Refuses if the
  /// file cannot be made.
  SpillBuffer(int64_t bytes, int64_t room, const std::string& folder);

  std::byte* data() const { return memory_.get(); }
  bool is_spilled() const { return is_spilled_; }

  /// Lets go of spilled pages that have been used. They come back from the file when they are used again.
  void page_out(const void* begin, const void* end) const;
  void page_out() const { page_out(data(), data() + bytes_); }

 private:
  Allocation memory_;
  int64_t bytes_ = 0;
  bool is_spilled_ = false;
};

}  // namespace rankwise
