// The GPU's way with a table of one column that fits shared memory.
#pragma once

#include "kernels/group/states.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::group::gpu {

/// Leaves the positions alone.
void take_into_small_table(Stream& stream, const Rows& rows, const States& table);

}  // namespace rankwise::group::gpu
