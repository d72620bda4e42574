// A stable partition of every list, which keeps each child's entries sorted.
#include "kernels/tree/partition.hpp"

#include "build_info.hpp"

namespace rankwise::tree {
namespace {

struct CountBranches {
  Lists lists;
  Branches branches;

  RANKWISE_PORTABLE void operator()(int64_t column, int64_t /*node*/, Range part, uint32_t* counts) const {
    for (int64_t position = part.begin; position < part.end; ++position)
      ++counts[branches(lists.row_of(lists.at(column, position)))];
  }
};

struct MoveEntries : Move {
  ChunkCarries carries;
  Counters::Cell* room;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t column = task % from.columns;
    Counters::Cell local[few_bins];
    Counters moved(carries.bins <= few_bins ? local : room + task * carries.bins, carries.bins);
    carries.chunks.for_each_part(level, task, [&](int64_t node, Range part) {
      const int64_t children = first_children[node + 1] - first_children[node];
      const uint32_t* const begins = child_begins + first_children[node];
      if (children == 0) return;
      moved.clear();
      carries.add_whole_chunks(column, level.open[node].begin, part.begin,
                               [&](int64_t branch, uint32_t count) { moved.add(branch, count); });
      if (children == 2) return move_in_two(column, part, begins, moved);
      for (int64_t position = part.begin; position < part.end; ++position) {
        const Entry entry = from.at(column, position);
        const int64_t branch = branches(from.row_of(entry));
        if (begins[branch] != OpenNodes::closed) to.at(column, begins[branch] + moved.add(branch, 1)) = entry;
      }
    });
  }

  /// The usual case keeps its counters in registers, and has several entries under way at once.
  RANKWISE_PORTABLE void move_in_two(int64_t column, Range part, const uint32_t* begins,
                                     const Counters& moved) const {
    constexpr int at_once = 4;
    const uint32_t open_branches =
        (begins[0] != OpenNodes::closed ? 1 : 0) + (begins[1] != OpenNodes::closed ? 2 : 0);
    uint32_t left = begins[0] + moved[0];
    uint32_t right = begins[1] + moved[1];
    for (int64_t first = part.begin; open_branches != 0 && first < part.end; first += at_once) {
      Entry entries[at_once];
      uint32_t sides[at_once];
      for (int index = 0; index < at_once; ++index) {
        entries[index] = from.at(column, first + index < part.end ? first + index : first);
        sides[index] = static_cast<uint32_t>(branches(from.row_of(entries[index])));
      }
      for (int index = 0; index < at_once; ++index) {
        const uint32_t side = sides[index];
        if (first + index < part.end && (open_branches >> side & 1) != 0)
          to.at(column, left + side * (right - left)) = entries[index];
        left += 1 - side;
        right += side;
      }
    }
  }
};

}  // namespace

void partition(Device& device, const Growth& growth, const Level& level, const Forks& forks,
               Branches branches, const OpenNodes& next, const Lists& from, const Lists& to) {
  const Move move{
      level, from, to, branches, forks.first_children.span().address(), next.begins.span().address()};
  if constexpr (built_with_cuda) {
    if (device.is_gpu() && forks.widest <= gpu::widest_fork_for_warps)
      return gpu::partition_by_warps(device, growth.rules, move, forks.widest);
  }
  const Chunks chunks(device.stream(), growth.rules, level.positions, from.columns, forks.widest);
  const CountedCarries counted(device, level, chunks, forks.widest, CountBranches{from, branches});
  const Buffer<Counters::Cell> room = Counters::make_room(device, chunks, forks.widest, 1);
  for_each_task(device.stream(), chunks.tasks(), chunks.cells(),
                MoveEntries{move, counted.carries(), room.span().address()});
}

}  // namespace rankwise::tree
