// The CPU or GPU on which a rank works, and its budget of memory.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "kernels/runtime/stream.hpp"

namespace rankwise {

class Device {
 public:
  Device(std::unique_ptr<Stream> stream, int64_t memory_limit)
      : stream_(std::move(stream)), urgent_stream_(stream_->make_urgent_stream()), limit_(memory_limit) {}

  bool is_gpu() const { return stream_->on_gpu(); }
  Stream& stream() { return *stream_; }
  /// For short work that others wait on. `stream()` must wait for it before a buffer it uses is released.
  Stream& urgent_stream() { return *urgent_stream_; }

  /// What a job may plan with.
  int64_t memory_limit() const { return limit_ - set_aside_; }
  int64_t memory_left() const { return limit_ - used_; }
  int64_t peak_bytes() const { return peak_; }

  /// For work whose size shows only as it goes: while this lives, passing the limit is a refusal that names
  /// `what`. The ranks must then agree between an allocation and the next collective of a transport.
  class Unplanned {
   public:
    Unplanned(Device& device, std::string what)
        : device_(device), enclosing_(std::exchange(device.unplanned_, std::move(what))) {}
    Unplanned(const Unplanned&) = delete;
    Unplanned& operator=(const Unplanned&) = delete;
    ~Unplanned() { device_.unplanned_ = std::move(enclosing_); }

   private:
    Device& device_;
    std::string enclosing_;
  };

  /// Counts against the limit for as long as it lives. Work is planned to fit, so passing it is a fault.
  Allocation allocate(int64_t bytes);
  /// The same for memory that stays while jobs run, and so lowers their limit. All ranks take as much.
  Allocation set_aside(int64_t bytes);

 private:
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Stream> urgent_stream_;
  int64_t limit_;
  int64_t used_ = 0;
  int64_t set_aside_ = 0;
  int64_t peak_ = 0;
  std::string unplanned_;
};

}  // namespace rankwise
