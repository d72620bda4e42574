// The versions of the libraries that this process has loaded.
#pragma once

#include <string>

namespace rankwise {

/// Such as "Open MPI v4.1.4". It needs no started MPI.
std::string mpi_version();

/// Exists only in a build with CUDA.
std::string nccl_version();

}  // namespace rankwise
