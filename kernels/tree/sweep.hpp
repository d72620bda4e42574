// Tries every split of a column whose last value on the left lies in one chunk.
#pragma once

#include "kernels/tree/chunks.hpp"

namespace rankwise::tree {

/// Of one column and node, from some of its chunks. All zeros is none.
struct Candidate {
  enum class Missing : uint32_t { unseen, right, left };

  int128 score;
  int128 spread;  ///< For Gini the divisor of the score. For entropy the weights of the children's sizes.
  uint32_t last;  ///< In CART, the last position on the left. In ID3, the size of the smallest child.
  uint32_t left_size;
  uint32_t children;
  Missing missing;

  /// With that of the chunks that follow. In ID3 each has some of the children.
  constexpr void merge(const Candidate& later, const Rules& rules) {
    if (later.children == 0) return;
    if (children != 0 && rules.algorithm == Algorithm::id3) {
      score += later.score;
      spread += later.spread;
      children += later.children;
      last = later.last < last ? later.last : last;
    } else if (children == 0 ||
               (rules.criterion == Criterion::gini ? product_exceeds(later.score, spread, score, later.spread)
                                                   : later.score > score)) {
      *this = later;
    }
  }
};

/// The groups of `ChunkCarries` are a node's categories, or its numbers and its missing values.
struct CountLastGroup {
  Lists lists;

  RANKWISE_PORTABLE void operator()(int64_t column, int64_t /*node*/, Range part, uint32_t* counts) const {
    const uint32_t last = lists.at(column, part.end - 1).code;
    if (lists.are_categories[column] != 0 || last == missing_code)
      part.begin = lists.find(column, part.begin, part.end, last);
    for (int64_t position = part.begin; position < part.end; ++position)
      ++counts[lists.label_of(lists.at(column, position))];
  }
};

template <class Weight>
struct Sweep {
  using Sum = typename Weight::Sum;

  Growth growth;
  Level level;
  Lists lists;
  ChunkCarries carries;
  Weight weigh;
  Counters::Cell* room;
  Candidate* of_nodes;   ///< [open node][column], from the chunk in which the node begins.
  Candidate* of_chunks;  ///< [chunk][column], of a node that began earlier.

  /// The purities of both sides, as rows move from right to left.
  struct Sides {
    Sum left;
    Sum right;
    int64_t size;
  };

  struct Best {
    Candidate candidate{};
    double score = 0;  ///< Gini's, rounded.
    double divisor = 1;
  };

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t column = task % lists.columns;
    const int64_t classes = growth.classes;
    Counters::Cell local[2 * few_bins];
    Counters::Cell* const cells = classes <= few_bins ? local : room + 2 * task * classes;
    Counters counts(cells, classes);
    Counters missing(cells + classes, classes);
    of_chunks[task] = {};
    carries.chunks.for_each_part(level, task, [&](int64_t index, Range part) {
      const OpenNode node = level.open[index];
      counts.clear();
      missing.clear();
      Candidate& kept = part.begin == node.begin ? of_nodes[index * lists.columns + column] : of_chunks[task];
      if constexpr (std::is_same_v<Weight, EntropyWeight>) {
        if (growth.rules.algorithm == Algorithm::id3)
          return void(kept = by_every_value(column, node, part, counts));
      }
      kept = in_two(column, node, part, counts, missing);
    });
  }

  /// Calls `add(class, count)` for the positions of a group, from its start.
  template <class Add>
  RANKWISE_PORTABLE void add_group(int64_t column, Range group, Add add) const {
    for (int64_t position = carries.add_whole_chunks(column, group.begin, group.end, add);
         position < group.end; ++position)
      add(lists.label_of(lists.at(column, position)), 1);
  }

  /// Calls `add` for the entries of `part`, and `after_value(position)` at the last of each value in the
  /// node.
  template <class Add, class AfterValue>
  RANKWISE_PORTABLE void walk(int64_t column, const OpenNode& node, Range part, Add add,
                              AfterValue after_value) const {
    Entry next = lists.at(column, part.begin);
    const bool is_category = lists.are_categories[column] != 0;
    add_group(column,
              {is_category ? lists.find(column, node.begin, part.begin, next.code) : node.begin, part.begin},
              add);
    uint32_t next_label = lists.label_of(next);
    for (int64_t position = part.begin; position < part.end; ++position) {
      const uint32_t code = next.code;
      const uint32_t label = next_label;
      const bool is_last = position + 1 == node.end;
      next = lists.at(column, is_last ? position : position + 1);
      next_label = lists.label_of(next);
      add(label, 1);
      if (is_last || next.code != code) after_value(position);
    }
  }

  RANKWISE_PORTABLE Candidate by_every_value(int64_t column, const OpenNode& node, Range part,
                                             Counters& counts) const {
    Candidate all{};
    Sum purity = 0;
    uint32_t size = 0;
    const auto add = [&](int64_t label, uint32_t more) {
      const int64_t held = counts.add(label, more);
      purity += weigh(held + more) - weigh(held);
      size += more;
    };
    walk(column, node, part, add, [&](int64_t /*position*/) {
      all.merge({purity - weigh(size), weigh(size), size, 0, 1, {}}, growth.rules);
      counts.clear();
      purity = 0;
      size = 0;
    });
    return all;
  }

  RANKWISE_PORTABLE Candidate in_two(int64_t column, const OpenNode& node, Range part, Counters& counts,
                                     Counters& missing) const {
    using Missing = Candidate::Missing;
    const bool has_missing = lists.at(column, node.end - 1).code == missing_code;
    const int64_t end_of_values =
        has_missing ? lists.find(column, node.begin, node.end, missing_code) : node.end;
    if (part.begin >= end_of_values) return {};
    if (!has_missing && lists.at(column, node.begin).code == lists.at(column, node.end - 1).code) return {};
    part.end = part.end < end_of_values ? part.end : end_of_values;

    const int64_t* const totals = level.counts + node.index * growth.classes;
    const auto move_left = [&](Sides& sides, int64_t label, int64_t held, int64_t more) {
      sides.left += weigh(held + more) - weigh(held);
      sides.right += weigh(totals[label] - held - more) - weigh(totals[label] - held);
      sides.size += more;
    };
    const Sides empty{0, static_cast<Sum>(node.purity), 0};
    Sides only_missing = empty;
    add_group(column, {end_of_values, node.end}, [&](int64_t label, uint32_t more) {
      move_left(only_missing, label, missing.add(label, more), more);
    });

    Sides plain = empty;
    Sides with_missing = only_missing;
    const auto add = [&](int64_t label, uint32_t more) {
      const int64_t held = counts.add(label, more);
      move_left(plain, label, held, more);
      if (has_missing) move_left(with_missing, label, held + missing[label], more);
    };
    const bool is_category = lists.are_categories[column] != 0;
    Best best;
    walk(column, node, part, add, [&](int64_t position) {
      if (is_category || position + 1 < end_of_values) {
        consider(best, node, plain, position, has_missing ? Missing::right : Missing::unseen);
        if (has_missing) consider(best, node, with_missing, position, Missing::left);
      }
      if (!is_category) return;
      counts.clear();
      plain = empty;
      with_missing = only_missing;
    });
    if (has_missing && part.end == end_of_values)
      consider(best, node, only_missing, node.end - 1, Missing::right);
    return best.candidate;
  }

  RANKWISE_PORTABLE void consider(Best& best, const OpenNode& node, const Sides& sides, int64_t last,
                                  Candidate::Missing missing) const {
    const int64_t left = sides.size;
    const int64_t right = node.end - node.begin - left;
    if (left < growth.rules.min_samples_leaf || right < growth.rules.min_samples_leaf) return;
    Candidate found{0, 0, static_cast<uint32_t>(last), static_cast<uint32_t>(left), 2, missing};
    if constexpr (std::is_same_v<Weight, GiniWeight>) {
      // Floats rule out most, by a margin far above their error.
      const auto sizes = std::pair(static_cast<double>(left), static_cast<double>(right));
      const double score =
          static_cast<double>(sides.left) * sizes.second + static_cast<double>(sides.right) * sizes.first;
      const double divisor = sizes.first * sizes.second;
      if (score * best.divisor < best.score * divisor * (1 - 0x1p-40)) return;
      found.score = int128{sides.left} * right + int128{sides.right} * left;
      found.spread = int128{left} * right;
      const Candidate& known = best.candidate;
      if (known.children == 0 || product_exceeds(found.score, known.spread, known.score, found.spread))
        best = {found, score, divisor};
    } else {
      found.spread = weigh(left) + weigh(right);
      found.score = sides.left + sides.right - found.spread;
      if (best.candidate.children == 0 || found.score > best.candidate.score) best.candidate = found;
    }
  }
};

}  // namespace rankwise::tree
