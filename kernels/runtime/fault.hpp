// Apart from error.hpp, because nvcc cannot compile fmt's checked format strings.
#pragma once

#include <stdexcept>
#include <string>

namespace rankwise {

/// A failure of the machine or of a library. The rank that meets it prints it and ends the job.
class Fault : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

}  // namespace rankwise
