// Tries every split of a column whose last value on the left lies in one chunk.
#pragma once

#include "kernels/tree/sides.hpp"

namespace rankwise::tree {

/// Some of the slots of a search, which the columns of `Chunks` then count.
struct SlotRange {
  Search search;
  int64_t first_slot;

  /// Negative if the node has none there.
  constexpr int64_t column(int64_t node, int64_t slot) const {
    return search.slots.column(node, first_slot + slot);
  }
};

/// The groups of `ChunkCarries` are a node's categories, or its numbers and its missing values.
template <class Sides>
struct CountLastGroup {
  SlotRange range;

  RANKWISE_PORTABLE void operator()(int64_t slot, int64_t node, Range part,
                                    StridedArray<typename Sides::Weight> counts) const {
    const int64_t column = range.column(node, slot);
    if (column < 0) return;
    const Search& search = range.search;
    const List list = search.lists[column];
    const uint32_t last = list[part.end - 1].code;
    const OpenNode own = search.level.open[node];
    if (list[own.begin].code == list[own.end - 1].code) return;  // It will not be swept.
    if ((list.is_category() || last == missing_code) && list[part.begin].code != last)
      part.begin = list.find(part.begin, part.end, last);
    Sides::count(search.growth.samples, search.level.tallies[own.index], list, part, counts);
  }
};

/// One part of one node, in one list.
template <class Sides>
class PartSweep {
 public:
  using Side = typename Sides::Side;
  using Load = typename Sides::Load;

  RANKWISE_PORTABLE PartSweep(const Growth& growth, const ChunkCarries<typename Sides::Weight>& carries,
                              int64_t slot, List list, OpenNode node, Sides sides)
      : samples_(growth.samples),
        rules_(growth.rules),
        carries_(carries),
        slot_(slot),
        list_(list),
        node_(node),
        sides_(sides) {}

  RANKWISE_PORTABLE Candidate by_every_value(Range part) {
    Candidate all{};
    Side side = sides_.empty();
    int64_t begin = start_of_value(part.begin);
    walk(
        begin, part, [&](Load load) { sides_.add(side, nullptr, load); },
        [&](int64_t position) {
          all.merge(sides_.as_child(side, static_cast<uint32_t>(position + 1 - begin)), rules_);
          sides_.clear();
          side = sides_.empty();
          begin = position + 1;
        });
    return all;
  }

  RANKWISE_PORTABLE Candidate in_two(Range part) {
#ifndef __CUDA_ARCH__  // On a GPU a second loop would split the warps.
    if (!list_.is_category() && list_[node_.end - 1].code != missing_code) return in_two_by<false>(part);
#endif
    return in_two_by<true>(part);
  }

 private:
  static constexpr int32_t heavier_side = -1;

  /// Unless it `may_be_uneven`, the node has only numbers here.
  template <bool may_be_uneven>
  RANKWISE_PORTABLE Candidate in_two_by(Range part) {
    const bool is_category = may_be_uneven && list_.is_category();
    const bool has_missing = may_be_uneven && list_[node_.end - 1].code == missing_code;
    const int64_t end_of_values = has_missing ? list_.find(node_.begin, node_.end, missing_code) : node_.end;
    if (part.begin >= end_of_values) return {};
    part.end = part.end < end_of_values ? part.end : end_of_values;
    const int64_t missing = node_.end - end_of_values;

    Side only_missing = sides_.empty();
    add_group({end_of_values, node_.end}, [&](Load load) { sides_.add_missing(only_missing, load); });
    Side plain = sides_.empty();
    Side with_missing = only_missing;
    BestCandidate best;
    int64_t begin = is_category ? start_of_value(part.begin) : node_.begin;
    int64_t first_to_add = begin;
    if constexpr (std::is_same_v<Sides, ClassSides<GiniTerm<uint32_t>>>) {
      if (!is_category && !has_missing && repays_narrowing(part)) {
        part = narrow(part, plain);
        if (part.empty()) return {};
        first_to_add = part.begin;
      }
    }
    walk(
        first_to_add, part,
        [&](Load load) {
          has_missing ? sides_.add(plain, &with_missing, load) : sides_.add(plain, nullptr, load);
        },
        [&](int64_t position) {
          if (is_category || position + 1 < end_of_values) {
            consider(best, plain, position + 1 - begin, position, has_missing ? 1 : heavier_side);
            if (has_missing) consider(best, with_missing, position + 1 - begin + missing, position, 0);
          }
          if (!is_category) return;
          sides_.clear();
          plain = sides_.empty();
          with_missing = only_missing;
          begin = position + 1;
        });
    if (has_missing && part.end == end_of_values) consider(best, only_missing, missing, node_.end - 1, 1);
    return best.candidate;
  }

  RANKWISE_PORTABLE bool repays_narrowing(Range part) const {
    constexpr int64_t shortest = 4;
    return samples_.answers.classes == 2 && samples_.label_bits > 0 && samples_.tags_have_weights &&
           rules_.min_leaf_weight == 0 && part.size() >= shortest;
  }

  /// Returns the positions that may end the best left side, and puts all before them on `side`.
  RANKWISE_PORTABLE Range narrow(Range part, Side& side) {
    part = part.within({node_.begin + rules_.min_samples_leaf - 1, node_.end - rules_.min_samples_leaf});
    if (part.empty()) return part;
    add_group({node_.begin, part.begin}, [&](Load load) { sides_.add(side, nullptr, load); });
    const TwoClasses before = sides_.of_side(side);
    const Contenders found(list_, part, samples_.weight_bits, sides_.of_node(), before);
    const uint32_t of_second = found.before_first().of_second - before.of_second;
    sides_.add(side, nullptr, {0, found.before_first().all - before.all - of_second});
    sides_.add(side, nullptr, {1, of_second});
    return found.positions();
  }

  RANKWISE_PORTABLE int64_t start_of_value(int64_t position) const {
    const uint32_t code = list_[position].code;
    if (position == node_.begin || list_[position - 1].code != code) return position;
    return list_.find(node_.begin, position, code);
  }

  /// Calls `add` for the positions of a group, from its start.
  template <class Add>
  RANKWISE_PORTABLE void add_group(Range group, Add add) const {
    const auto add_bin = [&](int64_t bin, typename Sides::Weight count) { add(Sides::load_of(bin, count)); };
    for (int64_t position = carries_.add_whole_chunks(slot_, group.begin, group.end, add_bin);
         position < group.end; ++position)
      add(sides_.load_of(samples_, list_[position]));
  }

  /// Calls `add` for the entries from `begin` to the end of `part`, and `after_value(position)` at the last
  /// of each value in `part`.
  template <class Add, class AfterValue>
  RANKWISE_PORTABLE void walk(int64_t begin, Range part, Add add, AfterValue after_value) const {
    add_group({begin, part.begin}, add);
#ifndef __CUDA_ARCH__
    if constexpr (!std::is_same_v<Sides, TargetSides>) part.begin = walk_long_runs(part, add, after_value);
    if (part.empty()) return;
#endif
    Entry next = list_[part.begin];
    Load next_load = sides_.load_of(samples_, next);
    for (int64_t position = part.begin; position < part.end; ++position) {
      const uint32_t code = next.code;
      const Load load = next_load;
      const bool is_last = position + 1 == node_.end;
      next = list_[is_last ? position : position + 1];
      look_ahead(samples_, list_, position, carries_.chunks.positions);
      next_load = sides_.load_of(samples_, next);
      add(load);
      if (is_last || next.code != code) after_value(position);
    }
  }

  /// The same for as long as each value has many entries, whose classes are then only counted. Returns where
  /// that ends.
  template <class Add, class AfterValue>
  int64_t walk_long_runs(Range part, Add add, AfterValue after_value) const {
    constexpr int64_t long_run = 12;
    const int64_t bins = Sides::bins(samples_);
    while (bins <= few_bins && part.size() >= long_run &&
           list_[part.begin].code == list_[part.begin + long_run - 1].code) {
      const uint32_t code = list_[part.begin].code;
      std::array<typename Sides::Weight, few_bins> counts{};
      for (; !part.empty() && list_[part.begin].code == code; ++part.begin) {
        const Load load = sides_.load_of(samples_, list_[part.begin]);
        counts[load.label] += load.weight;
      }
      for (int64_t bin = 0; bin < bins; ++bin) {
        if (counts[bin] != 0) add(Sides::load_of(bin, counts[bin]));
      }
      if (part.begin == node_.end || list_[part.begin].code != code) after_value(part.begin - 1);
    }
    return part.begin;
  }

  RANKWISE_PORTABLE void consider(BestCandidate& best, const Side& side, int64_t samples_on_left,
                                  int64_t last, int32_t missing) const {
    if (samples_on_left < rules_.min_samples_leaf ||
        node_.end - node_.begin - samples_on_left < rules_.min_samples_leaf ||
        side.weight < rules_.min_leaf_weight || sides_.weight() - side.weight < rules_.min_leaf_weight ||
        !sides_.improves(best, side))
      return;
    best.candidate.last = static_cast<uint32_t>(last);
    best.candidate.children = 2;
    best.candidate.missing = missing != heavier_side                       ? missing
                             : side.weight > sides_.weight() - side.weight ? 0
                                                                           : 1;
  }

  Samples samples_;
  Rules rules_;
  const ChunkCarries<typename Sides::Weight>& carries_;
  int64_t slot_;
  List list_;
  OpenNode node_;
  Sides sides_;
};

template <class Sides>
struct Sweep {
  using Cell = typename Sides::Cell;

  SlotRange range;
  ChunkCarries<typename Sides::Weight> carries;
  typename Sides::Scoring scoring;
  Cell* room;
  Candidate* of_nodes;   ///< [open node][slot], from the chunk in which the node begins.
  Candidate* of_chunks;  ///< [chunk][slot], of a node that began earlier.

  [[gnu::flatten]] RANKWISE_PORTABLE void operator()(int64_t task) const {
    const Level& level = range.search.level;
    const Growth& growth = range.search.growth;
    const int64_t slot = task % carries.chunks.columns;
    TaskArray<Cell, few_bins> few;
    const StridedArray<Cell> cells = few.view_or(room, task, carries.bins);
    of_chunks[task] = {};
    carries.chunks.for_each_part(level, task, [&](int64_t index, Range part) {
      const OpenNode node = level.open[index];
      Candidate& kept =
          part.begin == node.begin ? of_nodes[index * carries.chunks.columns + slot] : of_chunks[task];
      const int64_t column = range.column(index, slot);
      if (column < 0) return void(kept = {});
      const List list = range.search.lists[column];
      // Only a part in which a value ends can have a split, and only if the node has another value.
      const Range around =
          part.end < node.end ? Range{part.begin, part.end + 1} : Range{node.begin, node.end};
      if (list[around.begin].code == list[around.end - 1].code) return void(kept = {});
      PartSweep<Sides> sweep(growth, carries, slot, list, node,
                             {scoring, level, level.tallies[node.index], cells});
      if constexpr (std::is_same_v<typename Sides::Scoring, EntropyTerm<typename Sides::Weight>>) {
        if (growth.rules.algorithm == Algorithm::id3) return void(kept = sweep.by_every_value(part));
      }
      kept = sweep.in_two(part);
    });
  }
};

}  // namespace rankwise::tree
