#include "src/core/base/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "build_info.hpp"
#include "comm/binding.hpp"
#include "kernels/runtime/gpu.hpp"
#include "src/core/base/host.hpp"
#include "src/core/base/host_share.hpp"

namespace rankwise {
namespace {

// About what these cost.
constexpr double cuda_start_seconds = 0.2;
constexpr double gpu_use_seconds = 0.1;  // loading kernels, pinning buffers and closing
constexpr double nccl_start_seconds = 0.3;
// Left for the libraries' own buffers and for what the budget does not count.
constexpr double usable_share_of_free_memory = 0.93;
constexpr double guests_share_of_free_memory = 0.5;
constexpr size_t most_banner_lines = 8;

struct Gpus {
  std::vector<GpuBinding> bindings = {};  ///< One for each rank, or none.
  OpenGpu own = {};
  std::string why_none = {};
  bool are_some_seen = false;
};

/// Collective. The GPUs are used only if every rank has run a kernel on its own.
Gpus open_gpus(World& world, int threads, std::optional<CUstream_st*> borrowed_stream) {
  VisibleGpus visible = visible_gpus();
  const bool has_no_choice = borrowed_stream && !visible.uuids.empty();
  if (has_no_choice) visible.uuids = {visible.uuids[current_gpu()]};
  Gpus gpus{bind_gpus(world.all_gather_lists(visible.uuids))};
  if (has_no_choice) gpus.bindings[world.rank()].ordinal = current_gpu();
  const auto without = std::ranges::count(gpus.bindings, -1, &GpuBinding::ordinal);
  std::string cause = visible.why_none;
  try {
    if (without == 0) gpus.own = open_gpu(gpus.bindings[world.rank()].ordinal, threads, borrowed_stream);
  } catch (const Fault& error) {
    cause = error.what();
  }
  const std::vector<std::string> causes =
      world.all_gather_text(cause.empty() ? ""
                                          : fmt::format("rank {} on {} has no GPU to use, because {}",
                                                        world.rank(), host_name(), cause));
  const auto first = std::ranges::find_if_not(causes, &std::string::empty);
  return first == causes.end() ? std::move(gpus)
                               : Gpus{.why_none = *first, .are_some_seen = without < world.size()};
}

void print_banner(const JobContext& context, const HostShare& host, const Placement& placement) {
  World& world = context.world;
  const std::vector<std::string> lines =
      world.all_gather_text(fmt::format("  rank {} on {}", world.rank(), placement.describe()));
  context.logger.notice(fmt::format("{} on {}{}, up to {} a rank", counted(world.size(), "rank"),
                                    counted(host.hosts, "host"),
                                    world.size() > 1 ? fmt::format(" over {}", context.transport.name()) : "",
                                    readable_bytes(context.device.memory_limit())));
  for (size_t rank = 0; rank < std::min(lines.size(), most_banner_lines); ++rank)
    context.logger.notice(lines[rank]);
  if (lines.size() > most_banner_lines)
    context.logger.notice(fmt::format("  and {} more", lines.size() - most_banner_lines));
  if (host.pinned_to_one_core && placement.threads == 1) {
    context.logger.notice(
        "each rank is bound to one core; for more, give mpirun --bind-to none or srun --cpus-per-task");
  }
}

}  // namespace

Machine::Machine(World& world, const Logger& logger, const MachineOptions& options, double core_seconds)
    : world_(world), logger_(logger), scratch_(options.scratch) {
  const auto phase = world.timings().during(Phase::startup);

  const HostShare host = share_host(world);
  const int threads = options.threads.value_or(host.threads);
  const std::vector<int> all_threads = world.all_gather(threads);
  // Threads share the host's memory, which can hold 16 of them to four times the speed of one.
  const double crowding = std::sqrt(std::ranges::max(all_threads));
  const double cpu_seconds =
      crowding * core_seconds / std::accumulate(all_threads.begin(), all_threads.end(), 0);
  const bool is_starting = std::ranges::min(world.all_gather(options.is_gpu_starting ? 1 : 0)) == 1;
  const double gpu_start_seconds =
      gpu_use_seconds + (is_starting ? 0 : cuda_start_seconds) + (world.size() > 1 ? nccl_start_seconds : 0);
  const bool wants_gpu = options.device == DeviceChoice::gpu ||
                         (options.device == DeviceChoice::automatic && cpu_seconds > gpu_start_seconds);
  Gpus gpus = wants_gpu ? open_gpus(world, threads, options.borrowed_stream) : Gpus();
  why_no_gpu_ = gpus.why_none;
  if (!why_no_gpu_.empty() && options.device == DeviceChoice::gpu)
    throw out_of_resources("{}", why_no_gpu_) | Remedy{"device", "use {}", "cpu"};
  if (gpus.are_some_seen) {
    logger.warning("all ranks use their CPUs: " + why_no_gpu_);
  } else if (gpus.bindings.empty() && options.device == DeviceChoice::automatic &&
             (wants_gpu || built_with_cuda)) {
    logger.notice("using the CPUs: " +
                  (wants_gpu ? why_no_gpu_ : "starting a GPU would take longer than this work"));
  }

  const bool on_gpus = !gpus.bindings.empty();
  std::unique_ptr<Stream> stream = on_gpus ? std::move(gpus.own.stream) : make_cpu_stream(threads);
  if constexpr (built_with_cuda) {
    const bool each_has_its_own =
        std::ranges::all_of(gpus.bindings, [](GpuBinding gpu) { return gpu.sharers == 1; });
    const bool wants_nccl =
        options.comm == CommChoice::nccl || (options.comm == CommChoice::automatic && each_has_its_own);
    if (on_gpus && wants_nccl) transport_ = make_nccl_transport(world, *stream);
  }
  if (!transport_) transport_ = make_mpi_transport(world, world.data_channel());

  placement_ = {host_name(), "CPU", threads};
  int64_t free_bytes = host.memory;
  if (on_gpus) {
    const GpuBinding own = gpus.bindings[world.rank()];
    world.agree();  // Ranks that share this GPU have taken their buffers too.
    free_bytes = free_gpu_bytes() / own.sharers;
    placement_.device = fmt::format("GPU {} ({}{})", own.ordinal, gpus.own.name,
                                    own.sharers > 1 ? fmt::format(", shared by {} ranks", own.sharers) : "");
  }
  const auto usable = static_cast<int64_t>(
      (options.borrowed_stream ? guests_share_of_free_memory : usable_share_of_free_memory) *
      static_cast<double>(free_bytes));
  const int64_t limit = options.memory ? std::min(*options.memory, free_bytes) : usable;
  device_ = std::make_unique<Device>(std::move(stream), std::ranges::min(world.all_gather(limit)));
  host_bytes_ = std::ranges::min(world.all_gather(host.memory));
  host_buffer_bytes_ = buffer_bytes_within(host_bytes_);
  print_banner(context(), host, placement_);
}

std::string Machine::describe_host_memory() const {
  return fmt::format(
      "host memory per rank: {} free{}\n", readable_bytes(host_bytes_),
      device_->is_gpu()
          ? fmt::format(", of which a buffer for the GPU takes up to {}, and what waits for it up to {}",
                        readable_bytes(host_buffer_bytes_), readable_bytes(host_room_bytes()))
          : "");
}

}  // namespace rankwise
