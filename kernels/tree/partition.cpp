// A stable partition of every list, which keeps each child's entries sorted.
#include "kernels/tree/partition.hpp"

#include "build_info.hpp"

namespace rankwise::tree {
namespace {

/// Counters that are all cleared in one step, however many they are.
class Counters {
 public:
  struct alignas(8) Cell {
    uint32_t era;
    uint32_t count;
  };

  static Buffer<Cell> make_room(Device& device, const Chunks& chunks, int64_t bins) {
    return {device, bins > few_bins ? chunks.tasks() * bins : 0};
  }

  constexpr Counters(Cell* cells, int64_t bins) : cells_(cells) {
    for (int64_t bin = 0; bin < bins; ++bin) cells[bin] = {};
  }

  constexpr void clear() { ++era_; }
  constexpr uint32_t operator[](int64_t bin) const {
    const Cell cell = cells_[bin];
    return cell.era == era_ ? cell.count : 0;
  }
  /// Returns what it held.
  constexpr uint32_t add(int64_t bin, uint32_t more) {
    const uint32_t held = (*this)[bin];
    cells_[bin] = {era_, held + more};
    return held;
  }

 private:
  Cell* cells_;
  uint32_t era_ = 0;
};

struct CountBranches {
  Lists lists;
  Branches branches;

  RANKWISE_PORTABLE void operator()(int64_t column, int64_t /*node*/, Range part,
                                    StridedArray<uint32_t> counts) const {
    for (int64_t position = part.begin; position < part.end; ++position)
      ++counts[branches(lists[column][position])];
  }
};

struct MoveEntries : Move {
  ChunkCarries<uint32_t> carries;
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
        const Entry entry = from[column][position];
        const int64_t branch = branches(entry);
        if (begins[branch] != LevelNodes::closed) to[column][begins[branch] + moved.add(branch, 1)] = entry;
      }
    });
  }

  /// The usual case keeps its counters in registers, and has no branch for a side.
  RANKWISE_PORTABLE void move_in_two(int64_t column, Range part, const uint32_t* begins,
                                     const Counters& moved) const {
    if (begins[0] == LevelNodes::closed && begins[1] == LevelNodes::closed) return;
    const List source = from[column];
    const List target = to[column];
    uint32_t left = begins[0] + moved[0];
    uint32_t right = begins[1] + moved[1];
    const auto move_all = [&](auto side_of, auto is_kept) {
      for (int64_t position = part.begin; position < part.end; ++position) {
        const Entry entry = source[position];
        const uint32_t side = side_of(entry);
        store_if(is_kept(side), target, left + (-side & (right - left)), entry);
        left += 1 - side;
        right += side;
      }
    };
    const auto any_side = [own = branches](Entry entry) { return static_cast<uint32_t>(own(entry)); };
    const auto one_bit = [own = branches](Entry entry) {
      const uint32_t sample = entry.tag >> own.tag_shift;
      return static_cast<uint32_t>(own.words[sample / 64] >> sample % 64 & 1);
    };
    const uint32_t closed_side = begins[0] == LevelNodes::closed   ? 0
                                 : begins[1] == LevelNodes::closed ? 1
                                                                   : 2;
    if (closed_side == 2 && branches.shift == 0)
      return move_all(one_bit, [](uint32_t /*side*/) { return true; });
    move_all(any_side, [closed_side](uint32_t side) { return side != closed_side; });
  }
};

}  // namespace

void partition(Device& device, const Rules& rules, const Level& level, const Children& children,
               Branches branches, const LevelNodes& next, const Lists& from, const Lists& to) {
  const Move move{level, from, to, branches, children.firsts.span().address(), next.begins.span().address()};
  const int64_t widest = children.widest;
  if constexpr (built_with_cuda) {
    if (device.is_gpu() && widest <= gpu::widest_fork_for_warps)
      return gpu::partition_by_warps(device, rules, move, widest);
  }
  const Chunks chunks(device.stream(), rules, level.positions, from.columns, widest);
  const CountedCarries<uint32_t> counted(device, level, chunks, widest, CountBranches{from, branches});
  const Buffer<Counters::Cell> room = Counters::make_room(device, chunks, widest);
  for_each_task(device.stream(), chunks.tasks(), chunks.cells(),
                MoveEntries{move, counted.carries(), room.span().address()});
}

}  // namespace rankwise::tree
