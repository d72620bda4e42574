// A batch of finished rows, whole in host memory, from which text is made or a checkpoint is written.
#pragma once

#include "kernels/runtime/buffer.hpp"
#include "src/core/context.hpp"

namespace rankwise::apsp {

/// Rows on the device with a twin in host memory. On the CPU the two are the same, and nothing is copied.
class Staging {
 public:
  Staging(const JobContext& context, ElementType type, int64_t rows, int64_t columns)
      : context_(context), buffer_(context.device, type, rows, columns), host_(buffer_.block()) {
    if (!context.device.is_gpu()) return;
    const auto phase = context.during(Phase::transfer);
    const int64_t bytes = buffer_.block().bytes().size();
    pinned_ = context.stream().allocate_host(bytes);
    host_ = Block({pinned_.get(), bytes}, type, rows, columns);
  }

  /// The first `rows` rows.
  Block on_device(int64_t rows) const { return buffer_.block().slice({0, rows}); }
  Block on_host(int64_t rows) const { return host_.slice({0, rows}); }

  Block to_host(int64_t rows) const {
    if (!context_.device.is_gpu()) return on_host(rows);
    context_.stream().synchronize();  // so that kernels are not counted as transfer
    const auto phase = context_.during(Phase::transfer);
    context_.stream().copy(host_.bytes().address(), on_device(rows).bytes().address(),
                           on_host(rows).bytes().size());
    context_.stream().synchronize();
    return on_host(rows);
  }

 private:
  JobContext context_;
  BlockBuffer buffer_;
  Allocation pinned_;
  Block host_;
};

}  // namespace rankwise::apsp
