// The ranks and threads that read a large input together.
#pragma once

#include <functional>
#include <limits>
#include <span>

#include "comm/world.hpp"
#include "kernels/runtime/range.hpp"
#include "src/core/base/machine.hpp"

namespace rankwise::io {

/// Work comes as numbered tasks, of which a rank takes a run. A single task is done by every rank, which
/// saves talking. Whatever takes a number of tasks and returns no `Range` is collective.
struct ReadTeam {
  World* world = nullptr;  ///< Without it, this rank works alone.
  int threads = 1;
  // The rest is the same on all ranks.
  int64_t workers = 1;
  int64_t free_bytes = std::numeric_limits<int64_t>::max();
  /// Of values that were parsed, a rank holds this much in memory, and the rest in a scratch file.
  int64_t kept_bytes = std::numeric_limits<int64_t>::max();
  std::string scratch = {};
  /// Less text than this does not repay a task of its own.
  int64_t task_bytes = 1 << 19;
  /// Text is read in blocks that stay in a core's cache.
  int64_t block_bytes = 1 << 18;

  /// Collective. All ranks, within the threads and the memory that the options allow.
  static ReadTeam of(World& world, const MachineOptions& options);

  bool shares(int64_t tasks) const { return world != nullptr && world->size() > 1 && tasks > 1; }
  Range own(int64_t tasks) const;
  /// This rank's threads alone.
  ReadTeam alone() const;

  /// If any tasks refuse, all ranks throw the refusal of the first.
  void run(int64_t tasks, const std::function<void(int64_t)>& work) const;

  /// The lists of all ranks, one after another.
  template <class T>
  std::vector<T> join(int64_t tasks, std::vector<T> list) const {
    return shares(tasks) ? world->all_gather_joined(list) : std::move(list);
  }

  /// The value of `work` for each task.
  template <class Work>
  auto map(int64_t tasks, const Work& work) const {
    const Range mine = own(tasks);
    std::vector<decltype(work(tasks))> values(mine.size());
    run(tasks, [&](int64_t task) { values[task - mine.begin] = work(task); });
    return join(tasks, std::move(values));
  }

  /// Task t has filled the items from `starts[t]` up to `starts[t + 1]`. Fetches those of the other ranks.
  void complete(void* items, int64_t item_bytes, std::span<const int64_t> starts) const;

  /// Refuses what a rank's host cannot hold. `what` is for the message.
  void require_memory(double bytes, const std::string& what) const;
};

}  // namespace rankwise::io
