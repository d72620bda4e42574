// Integer logarithms for which L(ab) = L(a) + L(b) holds exactly, so that equal gains compare equal.
#pragma once

#include "kernels/runtime/buffer.hpp"

namespace rankwise::tree {

/// For 0 to `largest`, in units of 2^-32. A prime has its rounded log2, and 0 has 0.
Buffer<int64_t> make_logs(Device& device, int64_t largest);

}  // namespace rankwise::tree
