// From the candidates of each chunk and column to the best split of each node.
#include <cmath>

#include "kernels/tree/sweep.hpp"

namespace rankwise::tree {
namespace {

constexpr int64_t chunks_merged_at_once = 32;

/// One pass of a reduction over the chunks that go on with a node. The first of them ends up with it all.
struct MergeChunks {
  Rules rules;
  Level level;
  Chunks chunks;
  int64_t stride;
  Candidate* of_chunks;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const Range own = chunks.of_task(task);
    if (own.empty()) return;
    const OpenNode node = level.open[level.node_at(own.begin)];
    const int64_t chunk = task / chunks.columns;
    const int64_t first = node.begin / chunks.length + 1;
    if (chunk < first || (chunk - first) % (stride * chunks_merged_at_once) != 0) return;
    Candidate merged = of_chunks[task];
    for (int64_t step = stride;
         step < stride * chunks_merged_at_once && (chunk + step) * chunks.length < node.end; step += stride)
      merged.merge(of_chunks[task + step * chunks.columns], rules);
    of_chunks[task] = merged;
  }
};

/// Each column's best for each open node.
struct Candidates {
  Growth growth;
  Level level;
  Lists lists;
  Chunks chunks;
  const Candidate* of_nodes;
  const Candidate* of_chunks;

  /// Calls `visit(column, candidate)` for the columns that can split the node.
  template <class Visit>
  RANKWISE_PORTABLE void for_each(int64_t index, Visit visit) const {
    const OpenNode node = level.open[index];
    const int64_t next_chunk = node.begin / chunks.length + 1;
    for (int64_t column = 0; column < lists.columns; ++column) {
      Candidate found = of_nodes[index * lists.columns + column];
      if (next_chunk * chunks.length < node.end)
        found.merge(of_chunks[next_chunk * lists.columns + column], growth.rules);
      const bool is_too_small =
          growth.rules.algorithm == Algorithm::id3 && found.last < growth.rules.min_samples_leaf;
      if (found.children >= 2 && !is_too_small) visit(column, found);
    }
  }

  RANKWISE_PORTABLE int128 weight_of(const OpenNode& node) const {
    return EntropyWeight{growth.logs}(node.end - node.begin);
  }

  /// In bits times rows. The rounding of the logarithms can make a tiny one negative.
  RANKWISE_PORTABLE int128 gain(const OpenNode& node, const Candidate& found) const {
    return found.score + weight_of(node) - node.purity;
  }
};

struct AddGains {
  Candidates candidates;
  Span<Gains> gains;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    candidates.for_each(index, [&](int64_t /*column*/, const Candidate& found) {
      gains[index].sum += candidates.gain(candidates.level.open[index], found);
      ++gains[index].columns;
    });
  }
};

constexpr bool is_better(const Split& later, const Split& earlier) {
  return later.children != 0 && (earlier.children == 0 ||
                                 product_exceeds(later.score, earlier.divisor, earlier.score, later.divisor));
}

/// With low <= t < high.
RANKWISE_PORTABLE double midpoint(double low, double high) {
  const double largest = std::numeric_limits<double>::max();
  const double middle = low < -largest           ? -largest
                        : std::isinf(low + high) ? low / 2 + high / 2
                                                 : (low + high) / 2;
  return middle < high ? middle : low;
}

struct ChooseSplit {
  Candidates candidates;
  const Gains* gains;
  Span<Split> splits;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const OpenNode node = candidates.level.open[index];
    const Rules& rules = candidates.growth.rules;
    Split best = splits[index];
    candidates.for_each(index, [&](int64_t column, const Candidate& found) {
      Split split{
          static_cast<uint128>(found.score), static_cast<uint128>(found.spread), 0, 0, 0, found.children, 0};
      if (rules.criterion != Criterion::gini) {
        const int128 gain = candidates.gain(node, found);
        if (rules.algorithm == Algorithm::id3 && gain <= 0) return;
        if (gains != nullptr && gain * gains[index].columns < gains[index].sum) return;
        split.score = gains == nullptr ? found.score + candidates.weight_of(node) : gain > 0 ? gain : 0;
        split.divisor = gains == nullptr ? 1 : candidates.weight_of(node) - found.spread;
      }
      if (!is_better(split, best)) return;
      best = split;
      describe(best, node, column, found);
    });
    splits[index] = best;
  }

  RANKWISE_PORTABLE void describe(Split& split, const OpenNode& node, int64_t column,
                                  const Candidate& found) const {
    const Lists& lists = candidates.lists;
    split.column = lists.first_column + column;
    if (candidates.growth.rules.algorithm == Algorithm::id3) {
      split.threshold = lists.value(column, missing_code);
      split.missing = lists.at(column, node.end - 1).code == missing_code ? int64_t{found.children} - 1 : -1;
      return;
    }
    split.code = lists.at(column, found.last).code;
    split.threshold = lists.value(column, split.code);
    if (lists.are_categories[column] == 0 && split.code != missing_code)
      split.threshold = midpoint(split.threshold, lists.value(column, lists.at(column, found.last + 1).code));
    const bool left_is_larger = found.left_size > node.end - node.begin - found.left_size;
    const bool goes_left = found.missing == Candidate::Missing::unseen
                               ? left_is_larger
                               : found.missing == Candidate::Missing::left;
    split.missing = goes_left ? 0 : 1;
  }
};

template <class Use>
void with_candidates(Device& device, const Growth& growth, const Level& level, const Lists& lists, Use use) {
  if (lists.columns == 0) return;
  Stream& stream = device.stream();
  const Chunks chunks(stream, growth.rules, level.positions, lists.columns, growth.classes);
  const CountedCarries counted(device, level, chunks, growth.classes, CountLastGroup{lists});
  const Buffer<Counters::Cell> room = Counters::make_room(device, chunks, growth.classes, 2);
  const Buffer<Candidate> memory(device, level.open_count * lists.columns + chunks.tasks());
  Candidate* const of_chunks = memory.span().address();
  Candidate* const of_nodes = of_chunks + chunks.tasks();
  const auto sweep = [&]<class Weight>(Weight weigh) {
    for_each_task(stream, chunks.tasks(), chunks.cells(),
                  Sweep<Weight>{growth, level, lists, counted.carries(), weigh, room.span().address(),
                                of_nodes, of_chunks});
  };
  if (growth.rules.criterion == Criterion::gini) {
    sweep(GiniWeight{});
  } else {
    sweep(EntropyWeight{growth.logs});
  }
  for (int64_t stride = 1; stride + 1 < chunks.count; stride *= chunks_merged_at_once)
    for_each_task(stream, chunks.tasks(), chunks.tasks(),
                  MergeChunks{growth.rules, level, chunks, stride, of_chunks});
  for_each_task(stream, level.open_count, level.open_count * lists.columns,
                use(Candidates{growth, level, lists, chunks, of_nodes, of_chunks}));
}

template <class T>
struct CombineRanks {
  Matrix<T> of_ranks;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    T& all = of_ranks(0, node);
    for (int64_t rank = 1; rank < of_ranks.rows(); ++rank) {
      const T& own = of_ranks(rank, node);
      if constexpr (std::is_same_v<T, Gains>) {
        all = {all.sum + own.sum, all.columns + own.columns};
      } else if (is_better(own, all)) {
        all = own;
      }
    }
  }
};

}  // namespace

void add_gains(Device& device, const Growth& growth, const Level& level, const Lists& lists,
               Span<Gains> gains) {
  with_candidates(device, growth, level, lists, [&](const Candidates& all) { return AddGains{all, gains}; });
}

void find_splits(Device& device, const Growth& growth, const Level& level, const Lists& lists,
                 const Gains* gains, Span<Split> splits) {
  with_candidates(device, growth, level, lists, [&](const Candidates& all) {
    return ChooseSplit{all, gains, splits};
  });
}

void combine_ranks(Stream& stream, Matrix<Gains> gains) {
  for_each_task(stream, gains.columns(), gains.columns() * gains.rows(), CombineRanks<Gains>{gains});
}

void combine_ranks(Stream& stream, Matrix<Split> splits) {
  for_each_task(stream, splits.columns(), splits.columns() * splits.rows(), CombineRanks<Split>{splits});
}

}  // namespace rankwise::tree
