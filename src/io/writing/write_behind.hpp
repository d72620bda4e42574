// Has the disk take a file while more of it is being made, which leaves little for the final sync.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <future>
#include <string>

namespace rankwise::io {

/// Only a hint, whose failures that sync reports. It is for parts that will not be written again.
class WriteBehind {
 public:
  explicit WriteBehind(std::string path) : path_(std::move(path)) {}

  void note_written(int64_t bytes) {
    constexpr int64_t bytes_per_write_back = int64_t{32} << 20;
    waiting_bytes_ += bytes;
    const bool is_busy =
        turn_.valid() && turn_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
    if (waiting_bytes_ < bytes_per_write_back || is_busy) return;
    waiting_bytes_ = 0;
    turn_ = std::async(std::launch::async, [path = path_] {
      const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
      if (descriptor < 0) return;
      static_cast<void>(sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE));
      close(descriptor);
    });
  }

 private:
  std::string path_;
  int64_t waiting_bytes_ = 0;
  std::future<void> turn_;
};

}  // namespace rankwise::io
