// The ranks and the device on which jobs run.
//
//   rankwise::Context context(MPI_COMM_WORLD, {.device = rankwise::DeviceChoice::gpu, .stream = stream});
#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rankwise/types.hpp"

struct CUstream_st;  // what cudaStream_t points to

namespace rankwise {

struct ContextOptions {
  /// The GPU is the calling thread's current one. `automatic` takes it if every rank has one.
  DeviceChoice device = DeviceChoice::automatic;
  CommChoice comm = CommChoice::automatic;
  /// Work follows what is queued here. It must outlive the context. Null is the default stream.
  CUstream_st* stream = nullptr;
  /// Bytes of working memory on each rank. By default half of what is free.
  std::optional<int64_t> memory = {};
  std::optional<int> threads = {};
  /// The folder for input that is passed between ranks and does not fit. By default the temporary one.
  std::string scratch = {};

  // These run on the calling thread, and may differ between ranks. If one throws, the call is cancelled, and
  // its rank gets that exception.
  std::function<void(std::string_view text)> on_notice = {};
  /// Is told how a call will use the ranks and their memory, before the work starts.
  std::function<void(std::string_view plan)> on_plan = {};
  std::function<void(std::string_view task, int64_t done, int64_t total)> on_progress = {};
  std::function<bool()> should_cancel = {};
};

/// Serves one call at a time.
class RANKWISE_API Context {
 public:
  /// One rank, which never calls MPI.
  explicit Context(ContextOptions options = {});
  /// Collective. Works on a duplicate of `communicator`.
  explicit Context(MPI_Comm communicator, ContextOptions options = {});
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  /// Collective.
  ~Context();

  int rank() const;
  int size() const;
  /// Where the work is done.
  Location location() const;

 private:
  friend class Session;
  explicit Context(std::shared_ptr<class Session> session) : session_(std::move(session)) {}

  std::shared_ptr<class Session> session_;
};

}  // namespace rankwise
