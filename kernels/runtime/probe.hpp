// The first kernel to be loaded on a GPU, which shows that the driver can load this program's code.
#pragma once

#include "kernels/runtime/cuda.hpp"

namespace rankwise::gpu {

/// `architecture` becomes that of the code which the driver has chosen, such as 90.
cudaError_t load_probe(int& architecture);

}  // namespace rankwise::gpu
