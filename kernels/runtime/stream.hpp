// A queue of work on one device. On the CPU each call finishes before it returns.
#pragma once

#include <memory>
#include <vector>

#include "kernels/runtime/view.hpp"

namespace rankwise {

/// Memory together with the way to give it back.
using Allocation = std::shared_ptr<std::byte>;

class Stream {
 public:
  Stream(bool on_gpu, int threads) : on_gpu_(on_gpu), threads_(threads) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  bool on_gpu() const { return on_gpu_; }
  /// The CPU threads that work for this rank.
  int threads() const { return threads_; }

  /// A second stream on the same device, whose work goes first when both have some.
  virtual std::unique_ptr<Stream> make_urgent_stream() const = 0;

  /// Device memory, obtained and later released in this stream's order. `Buffer` is the usual way to it.
  virtual Allocation allocate(int64_t bytes) = 0;
  /// The same, but it may outlive the stream, and any thread may release it. Throws `std::bad_alloc`.
  virtual Allocation allocate_lasting(int64_t bytes) { return allocate(bytes); }
  /// Host memory that this device copies to and from at full speed.
  virtual Allocation allocate_host(int64_t bytes) = 0;

  /// Whether the calling thread's kernels would run on this device.
  virtual bool is_current() const { return true; }
  /// False if the device knows that `address` lies elsewhere.
  virtual bool lies_in(const void* /*address*/, Location /*location*/) const { return true; }

  /// Either side may be on the host or on the device.
  virtual void copy(void* to, const void* from, int64_t bytes) = 0;
  /// Copies from any host memory to the device, in this stream's order. `from` may change once it returns.
  virtual void send(void* to, const void* from, int64_t bytes) {
    copy(to, from, bytes);
    synchronize();
  }
  /// Copies from the device to any host memory, and returns when that is done.
  virtual void fetch(void* to, const void* from, int64_t bytes) {
    copy(to, from, bytes);
    synchronize();
  }
  virtual void zero(Bytes bytes) = 0;
  /// Work queued here from now on starts after all that `other` has queued so far.
  virtual void wait_for(Stream& other) = 0;
  virtual void synchronize() = 0;
  virtual bool idle() = 0;

  template <class T>
  void upload(Span<T> to, const T* from) {
    send(to.address(), from, to.size_bytes());
  }

  template <class T>
  auto download(Span<T> from) {
    std::vector<std::remove_const_t<T>> values(from.size());
    fetch(values.data(), from.address(), from.size_bytes());
    return values;
  }

 private:
  bool on_gpu_;
  int threads_;
};

std::unique_ptr<Stream> make_cpu_stream(int threads);

}  // namespace rankwise
