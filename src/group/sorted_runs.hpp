// Tables of groups that have been put aside in the order of their keys, to be merged a range of keys at a
// time.
#pragma once

#include "src/core/base/spill_log.hpp"
#include "src/group/accumulator.hpp"

namespace rankwise::group {

class SortedRuns {
 public:
  SortedRuns(const JobContext& context, const TableKind& kind)
      : context_(context), kind_(kind), log_(context) {}

  void add(const Accumulator& table);

  /// Collective. The last keys of ranges that each hold about `most_groups` at most, among the runs of all
  /// ranks.
  std::vector<uint64_t> cut(int64_t most_groups) const;
  /// Adds the groups up to the key `last` that have not been merged yet.
  void merge_into(Accumulator& table, uint64_t last);

 private:
  struct Run {
    std::span<const uint64_t> keys;
    Digits digits;
    std::array<const std::byte*, 6> fields = {};  ///< As in a `StateTable`.
    int64_t merged = 0;
  };

  JobContext context_;
  TableKind kind_;
  SpillLog log_;
  std::vector<Run> runs_;
};

}  // namespace rankwise::group
