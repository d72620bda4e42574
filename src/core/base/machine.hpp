// The one plan on which the ranks agree before any work: device, transport, threads and memory.
#pragma once

#include <memory>
#include <optional>

#include "kernels/runtime/gpu.hpp"
#include "src/core/base/context.hpp"

namespace rankwise {

struct MachineOptions {
  DeviceChoice device = DeviceChoice::automatic;
  CommChoice comm = CommChoice::automatic;
  std::optional<int64_t> memory;
  std::optional<int> threads;
  std::string scratch = {};
  /// In another's program: its stream. The GPU is then the thread's current one, and half the memory is left.
  std::optional<CUstream_st*> borrowed_stream = {};
  bool is_gpu_starting = false;  ///< Whether CUDA has been started ahead, so that most of its cost is paid.
};

/// Where a rank runs.
struct Placement {
  std::string host;
  std::string device;
  int threads = 1;

  std::string describe() const { return fmt::format("{}: {}, {}", host, device, counted(threads, "thread")); }
};

class Machine {
 public:
  /// Collective. `core_seconds` is about how long one CPU core would need for the work, from which
  /// `DeviceChoice::automatic` judges whether starting the GPUs pays. Prints the banner.
  Machine(World& world, const Logger& logger, const MachineOptions& options, double core_seconds);

  JobContext context() const {
    return {world_, *device_, *transport_, logger_, host_buffer_bytes_, host_room_bytes(), scratch_};
  }
  /// For a dry run.
  std::string describe_host_memory() const;

  const Placement& placement() const { return placement_; }
  /// Empty if the GPUs are used, or the CPUs were asked for.
  const std::string& why_no_gpu() const { return why_no_gpu_; }

 private:
  int64_t host_room_bytes() const { return device_->is_gpu() ? host_bytes_ / 4 : 0; }

  World& world_;
  const Logger& logger_;
  std::string scratch_;
  Placement placement_;
  int64_t host_bytes_ = 0;
  int64_t host_buffer_bytes_ = 0;
  std::string why_no_gpu_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace rankwise
