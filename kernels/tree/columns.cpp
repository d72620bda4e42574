// The columns that each node of a forest draws.
#include "kernels/runtime/tasks.hpp"
#include "kernels/tree/level.hpp"

namespace rankwise::tree {
namespace {

/// Knuth's selection sampling over the columns of all ranks, so every rank draws the same.
struct DrawColumns {
  Level level;
  OwnLists lists;
  int64_t columns;
  int64_t wanted;
  Matrix<int32_t> table;
  uint64_t* precedences;

  RANKWISE_PORTABLE bool varies(OpenNode node, int64_t column) const {
    const List list = lists[column];
    return list[node.begin].code != list[node.end - 1].code;
  }

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const OpenNode node = level.open[index];
    const uint64_t seed = ~level.tallies[node.index].seed;
    const int64_t first = lists.first_column();
    int64_t filled = 0;
    for (int64_t column = 0, left = wanted; column < first + lists.columns() && left > 0; ++column) {
      const uint128 draw = uint128{random_bits(seed, column)} * static_cast<uint64_t>(columns - column) >> 64;
      if (static_cast<int64_t>(draw) >= left) continue;
      --left;
      if (column >= first && varies(node, column - first))
        table(index, filled++) = static_cast<int32_t>(column - first);
    }
    precedences[index] = filled > 0 ? Slots::drawn : take_another(index, seed);
    if (filled == 0 && precedences[index] != 0) filled = 1;
    for (; filled < table.columns(); ++filled) table(index, filled) = -1;
  }

  /// No two columns have one precedence.
  RANKWISE_PORTABLE uint64_t take_another(int64_t index, uint64_t seed) const {
    uint64_t highest = 0;
    for (int64_t own = 0; own < lists.columns(); ++own) {
      const int64_t column = lists.first_column() + own;
      const uint64_t precedence = random_bits(seed, columns + column) >> 32 << 32 | (column + 1);
      if (precedence <= highest || !varies(level.open[index], own)) continue;
      highest = precedence;
      table(index, 0) = static_cast<int32_t>(own);
    }
    return highest;
  }
};

}  // namespace

DrawnColumns::DrawnColumns(Device& device, const Growth& growth, const Level& level, const OwnLists& lists)
    : slots_{std::min(growth.rules.max_features, lists.columns()), nullptr, nullptr} {
  if (growth.rules.max_features >= growth.columns || lists.columns() == 0) return;
  table_ = {device, level.open_count * slots_.count};
  precedences_ = {device, level.open_count};
  slots_ = {slots_.count, table_.span().address(), precedences_.span().address()};
  for_each_task(device.stream(), level.open_count, level.open_count * growth.columns,
                DrawColumns{level,
                            lists,
                            growth.columns,
                            growth.rules.max_features,
                            {table_.span().address(), level.open_count, slots_.count},
                            precedences_.span().address()});
}

}  // namespace rankwise::tree
