// From the candidates of each chunk and column to the best split of each node.
#include <cmath>

#include "kernels/tree/sweep.hpp"

namespace rankwise::tree {
namespace {

constexpr int bits_merged_at_once = 5;
constexpr int64_t chunks_merged_at_once = 1 << bits_merged_at_once;

/// Calls `visit(index, load(index))` in order. A GPU has the loads of a batch on their way together.
template <int batch, class Load, class Visit>
RANKWISE_PORTABLE void for_each_loaded(int64_t count, Load load, Visit visit) {
#ifdef __CUDA_ARCH__
  for (int64_t first = 0; first < count; first += batch) {
    decltype(load(0)) loaded[batch];
#pragma unroll
    for (int index = 0; index < batch; ++index) loaded[index] = load(min(first + index, count - 1));
#pragma unroll
    for (int index = 0; index < batch; ++index) {
      if (first + index < count) visit(first + index, loaded[index]);
    }
  }
#else
  for (int64_t index = 0; index < count; ++index) visit(index, load(index));
#endif
}

/// One pass of a reduction over the chunks that go on with a node. The first of them ends up with it all.
struct MergeChunks {
  Rules rules;
  Level level;
  Chunks chunks;
  int stride_bits;
  Candidate* of_chunks;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const Range own = chunks.of_task(task);
    if (own.empty()) return;
    const OpenNode node = level.open[level.node_at(own.begin)];
    const int64_t chunk = chunks.chunk_at(own.begin);
    const int64_t first = chunks.chunk_at(node.begin) + 1;
    if (chunk < first || ((chunk - first) & ((chunks_merged_at_once << stride_bits) - 1)) != 0) return;
    const int64_t others =
        std::min((chunks.chunk_at(node.end - 1) - chunk) >> stride_bits, chunks_merged_at_once - 1);
    if (others == 0) return;
    Candidate merged{};
    for_each_loaded<4>(
        others + 1, [&](int64_t index) { return of_chunks[task + (index << stride_bits) * chunks.columns]; },
        [&](int64_t /*index*/, const Candidate& later) { merged.merge(later, rules); });
    of_chunks[task] = merged;
  }
};

/// Each column's best for each open node.
struct Candidates {
  SlotRange range;
  Chunks chunks;
  const Candidate* of_nodes;
  const Candidate* of_chunks;

  constexpr const Growth& growth() const { return range.search.growth; }
  constexpr OpenNode node(int64_t index) const { return range.search.level.open[index]; }
  constexpr const Tally& tally(int64_t index) const { return range.search.level.tallies[node(index).index]; }

  /// Calls `visit(slot, candidate)` for the columns that can split the node.
  template <class Visit>
  RANKWISE_PORTABLE void for_each(int64_t index, Visit visit) const {
    const Rules& rules = growth().rules;
    const OpenNode own = node(index);
    const int64_t next_chunk = chunks.chunk_at(own.begin) + 1;
    const bool goes_on = next_chunk * chunks.length < own.end;
    const auto load = [&](int64_t slot) {
      return std::array{of_nodes[index * chunks.columns + slot],
                        goes_on ? of_chunks[next_chunk * chunks.columns + slot] : Candidate{}};
    };
    for_each_loaded<4>(chunks.columns, load, [&](int64_t slot, const std::array<Candidate, 2>& parts) {
      Candidate found = parts[0];
      found.merge(parts[1], rules);
      const bool is_too_small = rules.algorithm == Algorithm::id3 && found.last < rules.min_samples_leaf;
      if (found.children >= 2 && !is_too_small) visit(slot, found);
    });
  }

  RANKWISE_PORTABLE int128 term_of(int64_t index) const {
    return EntropyTerm<uint64_t>{growth().logs}(tally(index).weight);
  }

  /// In bits times weight. The rounding of the logarithms can make a tiny one negative.
  RANKWISE_PORTABLE int128 gain(int64_t index, const Candidate& found) const {
    return found.score + term_of(index) - tally(index).sum;
  }

  /// A gain up to this may be none at all.
  RANKWISE_PORTABLE int128 noise(int64_t index) const {
    return tally(index).weight > growth().logs.largest ? int128{Logs::error} * 4 * tally(index).weight : 0;
  }
};

struct AddGains {
  Candidates candidates;
  Span<Gains> gains;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    if (candidates.range.search.slots.precedence(index) != Slots::drawn) return;
    candidates.for_each(index, [&](int64_t /*slot*/, const Candidate& found) {
      gains[index].sum += candidates.gain(index, found);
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
    const Rules& rules = candidates.growth().rules;
    Split best = splits[index];
    int64_t best_slot = -1;
    uint32_t last = 0;
    candidates.for_each(index, [&](int64_t slot, const Candidate& found) {
      Split split{static_cast<uint128>(found.score),
                  static_cast<uint128>(found.spread),
                  0,
                  0,
                  0,
                  0,
                  found.children,
                  found.missing};
      if (uses_entropy(rules.criterion)) {
        const int128 gain = candidates.gain(index, found);
        if (rules.algorithm == Algorithm::id3 && gain <= candidates.noise(index)) return;
        if (gains != nullptr && gain * gains[index].columns < gains[index].sum) return;
        const int128 score = gains == nullptr ? found.score + candidates.term_of(index) : gain;
        const int128 divisor = gains == nullptr ? 1 : candidates.term_of(index) - found.spread;
        split.score = score > 0 ? score : 0;
        split.divisor = divisor > 0 ? divisor : 1;
      }
      if (!is_better(split, best)) return;
      best = split;
      best_slot = slot;
      last = found.last;
    });
    if (best_slot >= 0)
      describe(best, candidates.node(index), candidates.range.column(index, best_slot), last);
    best.precedence = candidates.range.search.slots.precedence(index);
    splits[index] = best;
  }

  RANKWISE_PORTABLE void describe(Split& split, OpenNode node, int64_t column, int64_t last) const {
    const OwnLists& lists = candidates.range.search.lists;
    const List list = lists[column];
    split.column = static_cast<int32_t>(lists.first_column() + column);
    if (candidates.growth().rules.algorithm == Algorithm::id3) {
      split.threshold = list.value(missing_code);
      split.missing = list[node.end - 1].code == missing_code ? static_cast<int32_t>(split.children) - 1 : -1;
      return;
    }
    split.code = list[last].code;
    split.threshold = list.value(split.code);
    if (!list.is_category() && split.code != missing_code)
      split.threshold = midpoint(split.threshold, list.value(list[last + 1].code));
  }
};

template <class Sides, class Use>
void sweep_slots(Device& device, const Search& search, typename Sides::Scoring scoring, Use use) {
  using Cell = typename Sides::Cell;
  Stream& stream = device.stream();
  const Level& level = search.level;
  const Rules& rules = search.growth.rules;
  const int64_t bins = Sides::bins(search.growth.samples);
  // Of the candidates and the counters, at the most.
  const int64_t slot_bytes = int64_t{sizeof(Candidate)} * level.open_count + 14 * level.positions + 40 * bins;
  const int64_t fitting = device.memory_left() / 2 / slot_bytes;
  // A task starts by going through its bins, so with more of them there are fewer tasks.
  const int64_t gpu_tasks = Chunks::usual_gpu_tasks * 4 / std::clamp<int64_t>(bins, 4, 12);
  for (const Range slots : Range{0, search.slots.count}.even_pieces(std::max<int64_t>(fitting, 1))) {
    const SlotRange range{search, slots.begin};
    const Chunks chunks(stream, rules, level.positions, slots.size(), std::max<int64_t>(bins, 4), gpu_tasks);
    const CountedCarries<typename Sides::Weight> counted(device, level, chunks, bins,
                                                         CountLastGroup<Sides>{range});
    const Buffer<Cell> room(device, bins > few_bins ? chunks.tasks() * bins : 0);
    const Buffer<Candidate> memory(device, level.open_count * slots.size() + chunks.tasks());
    Candidate* const of_chunks = memory.span().address();
    Candidate* const of_nodes = of_chunks + chunks.tasks();
    for_each_task(
        stream, chunks.tasks(), chunks.cells(),
        Sweep<Sides>{range, counted.carries(), scoring, room.span().address(), of_nodes, of_chunks});
    for (int bits = 0; chunks.length << bits < level.longest; bits += bits_merged_at_once)
      for_each_task(stream, chunks.tasks(), chunks.tasks(),
                    MergeChunks{rules, level, chunks, bits, of_chunks});
    for_each_task(stream, level.open_count, 8 * level.open_count * slots.size(),
                  use(Candidates{range, chunks, of_nodes, of_chunks}));
  }
}

template <class Use>
void with_candidates(Device& device, const Search& search, Use use) {
  const Growth& growth = search.growth;
  if (growth.rules.is_regression()) return sweep_slots<TargetSides>(device, search, {}, use);
  const auto by_classes = [&]<class Weight>(Weight) {
    uses_entropy(growth.rules.criterion)
        ? sweep_slots<ClassSides<EntropyTerm<Weight>>>(device, search, {growth.logs}, use)
        : sweep_slots<ClassSides<GiniTerm<Weight>>>(device, search, {}, use);
  };
  growth.has_wide_weights ? by_classes(uint64_t{}) : by_classes(uint32_t{});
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
      } else if (own.precedence != all.precedence ? own.precedence > all.precedence : is_better(own, all)) {
        all = own;
      }
    }
  }
};

}  // namespace

void add_gains(Device& device, const Search& search, Span<Gains> gains) {
  with_candidates(device, search, [&](const Candidates& all) { return AddGains{all, gains}; });
}

void find_splits(Device& device, const Search& search, const Gains* gains, Span<Split> splits) {
  with_candidates(device, search, [&](const Candidates& all) { return ChooseSplit{all, gains, splits}; });
}

void combine_ranks(Stream& stream, Matrix<Gains> gains) {
  for_each_task(stream, gains.columns(), gains.columns() * gains.rows(), CombineRanks<Gains>{gains});
}

void combine_ranks(Stream& stream, Matrix<Split> splits) {
  for_each_task(stream, splits.columns(), splits.columns() * splits.rows(), CombineRanks<Split>{splits});
}

}  // namespace rankwise::tree
