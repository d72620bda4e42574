// The first kernel on a GPU, which shows that the driver can load this program's code.
#pragma once

#include "kernels/runtime/cuda.hpp"

namespace rankwise::gpu {

cudaError_t load_probe();

/// That of the code which the driver has chosen, such as 90.
int compiled_architecture(Stream& stream);

}  // namespace rankwise::gpu
