// The CPU or GPU on which a rank works, and its budget of memory.
#pragma once

#include <algorithm>
#include <memory>

#include "kernels/runtime/stream.hpp"

namespace rankwise {

class Device {
 public:
  Device(std::unique_ptr<Stream> stream, int64_t memory_limit)
      : heap_(std::make_shared<Heap>(Heap{std::move(stream)})),
        urgent_stream_(heap_->stream->make_urgent_stream()),
        limit_(memory_limit) {}

  bool is_gpu() const { return heap_->stream->on_gpu(); }
  Stream& stream() { return *heap_->stream; }
  /// For short work that others wait on. `stream()` must wait for it before a buffer it uses is released.
  Stream& urgent_stream() { return *urgent_stream_; }

  int64_t memory_limit() const { return limit_; }
  int64_t memory_left() const { return limit_ - heap_->used; }
  int64_t peak_bytes() const { return peak_; }

  /// For work whose size shows only as it goes: from now on, passing the limit is a refusal that names
  /// `what`. The ranks must then agree between an allocation and the next collective of a transport.
  void expect_unplanned(std::string what) { unplanned_ = std::move(what); }

  /// Counts against the limit for as long as it lives, which may be longer than this. Work is planned to fit,
  /// so passing the limit is a fault.
  Allocation allocate(int64_t bytes);

 private:
  /// What releasing memory needs. Every allocation shares it.
  struct Heap {
    std::unique_ptr<Stream> stream;
    int64_t used = 0;
  };

  std::shared_ptr<Heap> heap_;
  std::unique_ptr<Stream> urgent_stream_;
  int64_t limit_;
  int64_t peak_ = 0;
  std::string unplanned_;
};

}  // namespace rankwise
