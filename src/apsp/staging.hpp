// A batch of finished rows on its way from the device to a result or a checkpoint.
#pragma once

#include "kernels/runtime/buffer.hpp"
#include "src/core/base/context.hpp"

namespace rankwise::apsp {

/// Rows on the device with a twin where they are wanted. If that is the device, nothing is copied.
class Staging {
 public:
  Staging(const JobContext& context, ElementType type, int64_t rows, int64_t columns,
          Location wanted = Location::host)
      : context_(context), buffer_(context.device, type, rows, columns), twin_(buffer_.block()) {
    if (!context.device.is_gpu() || wanted == Location::gpu) return;
    const auto phase = context.during(Phase::transfer);
    const int64_t bytes = buffer_.block().bytes().size();
    pinned_ = context.stream().allocate_host(bytes);
    twin_ = Block({pinned_.get(), bytes}, type, rows, columns);
  }

  /// The first `rows` rows.
  Block on_device(int64_t rows) const { return buffer_.block().slice({0, rows}); }
  Block twin(int64_t rows) const { return twin_.slice({0, rows}); }

  Block deliver(int64_t rows) const {
    if (!pinned_) return twin(rows);
    context_.stream().synchronize();  // so that kernels are not counted as transfer
    const auto phase = context_.during(Phase::transfer);
    context_.stream().copy(twin_.bytes().address(), on_device(rows).bytes().address(),
                           twin(rows).bytes().size());
    context_.stream().synchronize();
    return twin(rows);
  }

 private:
  JobContext context_;
  BlockBuffer buffer_;
  Allocation pinned_;
  Block twin_;
};

}  // namespace rankwise::apsp
