#include "src/io/sources/read_team.hpp"

#include <algorithm>

#include "comm/partition.hpp"
#include "src/core/base/host_share.hpp"
#include "src/core/base/parallel.hpp"

namespace rankwise::io {

ReadTeam ReadTeam::of(World& world, const MachineOptions& options) {
  const HostShare host = share_host(world);
  const int threads = options.threads.value_or(host.threads);
  const int64_t workers = int64_t{world.size()} * std::ranges::max(world.all_gather(threads));
  const int64_t free_bytes = std::ranges::min(world.all_gather(host.memory));
  const bool limits_host = options.memory && options.device != DeviceChoice::gpu;
  return {&world,
          threads,
          workers,
          free_bytes,
          std::min(free_bytes, limits_host ? *options.memory : free_bytes) / 2,
          options.scratch};
}

ReadTeam ReadTeam::alone() const {
  ReadTeam lone = *this;
  lone.world = nullptr;
  lone.workers = threads;
  return lone;
}

Range ReadTeam::own(int64_t tasks) const {
  return shares(tasks) ? Partition(tasks, world->size()).share(world->rank()) : Range{0, tasks};
}

void ReadTeam::run(int64_t tasks, const std::function<void(int64_t)>& work) const {
  const Range mine = own(tasks);
  try {
    run_tasks(threads, mine.size(), [&](int64_t task) { work(mine.begin + task); });
  } catch (const Refusal& refusal) {
    if (shares(tasks)) throw world->agree_to_refuse(refusal);
    throw;
  }
  if (shares(tasks)) world->agree();
}

void ReadTeam::complete(void* items, int64_t item_bytes, std::span<const int64_t> starts) const {
  const int64_t tasks = std::ssize(starts) - 1;
  if (!shares(tasks)) return;
  std::vector<std::span<std::byte>> places;
  for (int rank = 0; rank < world->size(); ++rank) {
    const Range theirs = Partition(tasks, world->size()).share(rank);
    places.emplace_back(static_cast<std::byte*>(items) + starts[theirs.begin] * item_bytes,
                        (starts[theirs.end] - starts[theirs.begin]) * item_bytes);
  }
  world->all_gather_in_place(places);
}

void ReadTeam::require_memory(double bytes, const std::string& what) const {
  if (bytes <= static_cast<double>(free_bytes)) return;
  throw out_of_resources(
      "{} would take {} of each rank's host memory, and {} are free; start fewer ranks on a host, or read "
      "less at once",
      what, readable_bytes(bytes), readable_bytes(free_bytes));
}

}  // namespace rankwise::io
