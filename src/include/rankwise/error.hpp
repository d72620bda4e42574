// What a call can throw.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "rankwise/types.hpp"

namespace rankwise {

class RANKWISE_API Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string option = {})
      : runtime_error(message), option_(std::move(option)) {}

  /// The option to change, such as "memory". Empty if none would help.
  const std::string& option() const { return option_; }

 private:
  std::string option_;
};

/// The input or the options cannot be used. All ranks throw it, and the next call works.
class RANKWISE_API InputError : public Error {
 public:
  using Error::Error;
};

/// The work does not fit. All ranks throw it, and the next call works.
class RANKWISE_API ResourceError : public Error {
 public:
  using Error::Error;
};

/// A callback has stopped the call. All ranks throw it, and the next call works.
class RANKWISE_API Cancelled : public Error {
 public:
  using Error::Error;
};

/// CUDA, NCCL, MPI or the host has failed. Only this rank knows, and the others may wait for it, so end the
/// job with MPI_Abort. The context takes no more calls.
class RANKWISE_API SystemError : public Error {
 public:
  using Error::Error;
};

}  // namespace rankwise
