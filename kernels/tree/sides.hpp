// The two sides of a split, as the samples of a node move from right to left.
//
// A `Load` is what moves: one sample, or a bin that whole chunks have counted. `plain` has the missing values
// on the right.
#pragma once

#include "kernels/tree/chunks.hpp"
#include "kernels/tree/contenders.hpp"

namespace rankwise::tree {

/// Of one column and node, from some of its chunks. All zeros is none.
struct Candidate {
  int128 score;
  int128
      spread;  ///< For entropy the terms of the children's weights, and otherwise the divisor of the score.
  uint32_t last;  ///< In CART, the last position on the left. In ID3, the samples of the smallest child.
  uint32_t children;
  int32_t missing;

  /// With that of the chunks that follow. In ID3 each has some of the children.
  constexpr void merge(const Candidate& later, const Rules& rules) {
    if (later.children == 0) return;
    if (children != 0 && rules.algorithm == Algorithm::id3) {
      score += later.score;
      spread += later.spread;
      children += later.children;
      last = later.last < last ? later.last : last;
    } else if (children == 0 ||
               (uses_entropy(rules.criterion) ? later.score > score
                                              : product_exceeds(later.score, spread, score, later.spread))) {
      *this = later;
    }
  }
};

struct BestCandidate {
  Candidate candidate{};
  double score = -1;  ///< Rounded, unless it is by entropy.
  double divisor = 1;

  /// For a score that is a float64 by definition.
  RANKWISE_PORTABLE bool take_real(double other) {
    if (!(other > score)) return false;
    score = other;
    candidate.score = bits_of_score(other);
    candidate.spread = 1;
    return true;
  }
};

template <class Term>
class ClassSides {
 public:
  using Weight = typename Term::Weight;
  using Sum = typename Term::Sum;
  using Scoring = Term;

  /// Of a class. `left` counts only in its era, so that all are cleared in one step.
  struct alignas(16) Cell {
    Weight total;
    Weight missing;
    Weight left;
    Weight era;
  };
  struct Load {
    uint32_t label;
    Weight weight;
  };
  /// With the purities of both sides.
  struct Side {
    Sum left;
    Sum right;
    Weight weight;
  };

  static constexpr int64_t bins(const Samples& samples) { return samples.answers.classes; }

  RANKWISE_PORTABLE static void count(const Samples& samples, const Tally& /*tally*/, const List& list,
                                      Range part, StridedArray<Weight> counts) {
    list.for_each(part, [&](Entry entry) {
      counts[samples.label_of(entry)] += static_cast<Weight>(samples.weight_of(entry));
    });
  }

  /// Only the cells of the node's own classes are touched.
  RANKWISE_PORTABLE ClassSides(Term term, const Level& level, const Tally& tally, StridedArray<Cell> cells)
      : term_(term),
        cells_(cells),
        purity_(static_cast<Sum>(tally.sum)),
        weight_(static_cast<Weight>(tally.weight)) {
    for (uint32_t index = 0; index < tally.classes; ++index) {
      const ClassWeight own = level.classes[tally.first_class + index];
      cells[own.label] = {static_cast<Weight>(own.weight), 0, 0, 0};
    }
  }

  constexpr Weight weight() const { return weight_; }
  constexpr Side empty() const { return {0, purity_, 0}; }
  constexpr Load load_of(const Samples& samples, Entry entry) const {
    return {samples.label_of(entry), static_cast<Weight>(samples.weight_of(entry))};
  }
  static constexpr Load load_of(int64_t bin, Weight weight) { return {static_cast<uint32_t>(bin), weight}; }

  RANKWISE_PORTABLE void add_missing(Side& side, Load load) {
    Cell& cell = cells_[load.label];
    move(side, cell.total, cell.missing, load.weight);
    cell.missing += load.weight;
  }

  /// `with_missing` may be null.
  RANKWISE_PORTABLE void add(Side& plain, Side* with_missing, Load load) {
    const Cell cell = cells_[load.label];
    const Weight held = cell.era == era_ ? cell.left : 0;
    cells_[load.label].left = held + load.weight;
    cells_[load.label].era = era_;
    move(plain, cell.total, held, load.weight);
    if (with_missing != nullptr) move(*with_missing, cell.total, held + cell.missing, load.weight);
  }

  /// These are for a node that has the classes 0 and 1, before any `clear`.
  constexpr TwoClasses of_node() const { return {weight_, cells_[1].total}; }
  constexpr TwoClasses of_side(const Side& side) const { return {side.weight, cells_[1].left}; }

  /// All but the missing go back to the right.
  constexpr void clear() { ++era_; }

  /// Whether the split is better than `best`, which then has its score.
  RANKWISE_PORTABLE bool improves(BestCandidate& best, const Side& side) const {
    const Weight left = side.weight;
    const Weight right = weight_ - left;
    Candidate& known = best.candidate;
    if constexpr (std::is_same_v<Term, EntropyTerm<Weight>>) {
      const Sum spread = term_(left) + term_(right);
      if (known.children != 0 && side.left + side.right - spread <= known.score) return false;
      known.score = side.left + side.right - spread;
      known.spread = spread;
      return true;
    } else if constexpr (sizeof(Weight) == 8) {
      return best.take_real(to_real(side.left) / static_cast<double>(left) +
                            to_real(side.right) / static_cast<double>(right));
    } else {
      // Floats rule out most, by a margin far above their error.
      const auto sizes = std::pair(static_cast<double>(left), static_cast<double>(right));
      const double score =
          static_cast<double>(side.left) * sizes.second + static_cast<double>(side.right) * sizes.first;
      const double divisor = sizes.first * sizes.second;
      if (score * best.divisor < best.score * divisor * (1 - 0x1p-40)) return false;
      const uint128 top = uint128{static_cast<uint64_t>(side.left)} * right +
                          uint128{static_cast<uint64_t>(side.right)} * left;
      const uint64_t bottom = uint64_t{left} * right;
      if (score * best.divisor <= best.score * divisor * (1 + 0x1p-40) &&
          !product_exceeds(top, known.spread, known.score, bottom))
        return false;
      known.score = static_cast<int128>(top);
      known.spread = bottom;
      best.score = score;
      best.divisor = divisor;
      return true;
    }
  }

  /// In ID3, of one child that has the left side.
  RANKWISE_PORTABLE Candidate as_child(const Side& side, uint32_t samples) const {
    return {side.left - term_(side.weight), term_(side.weight), samples, 1, 0};
  }

 private:
  RANKWISE_PORTABLE void move(Side& side, Weight total, Weight held, Weight more) const {
    side.left += term_(held + more) - term_(held);
    side.right += term_(total - held - more) - term_(total - held);
    side.weight += more;
  }

  Term term_;
  StridedArray<Cell> cells_;
  Sum purity_;
  Weight weight_;
  Weight era_ = 0;
};

class TargetSides {
 public:
  using Weight = uint64_t;
  struct Scoring {};
  struct Cell {};
  struct Side {
    uint128 sum;
    uint64_t weight;
  };
  using Load = Side;

  /// The digits of the sum, and the weight.
  static constexpr int64_t bins(const Samples& /*samples*/) { return sum_digits + 1; }

  RANKWISE_PORTABLE static void count(const Samples& samples, const Tally& tally, const List& list,
                                      Range part, StridedArray<Weight> counts) {
    const TargetSides sides({}, {}, tally, {});
    Side all{};
    list.for_each(part, [&](Entry entry) { add_missing(all, sides.load_of(samples, entry)); });
    for (int digit = 0; digit < sum_digits; ++digit) counts[digit] = digit_of(all.sum, digit);
    counts[sum_digits] = all.weight;
  }

  constexpr TargetSides(Scoring /*none*/, const Level& /*level*/, const Tally& tally,
                        StridedArray<Cell> /*cells*/)
      : all_{static_cast<uint128>(tally.sum), tally.weight}, grid_(tally.grid) {}

  constexpr Weight weight() const { return all_.weight; }
  static constexpr Side empty() { return {}; }
  constexpr Load load_of(const Samples& samples, Entry entry) const {
    const uint64_t weight = samples.weight_of(entry);
    return {uint128{grid_(samples.target_of(entry))} * weight, weight};
  }
  static constexpr Load load_of(int64_t bin, Weight count) {
    return bin < sum_digits ? Load{uint128{count} << 32 * bin, 0} : Load{0, count};
  }

  static constexpr void add_missing(Side& side, Load load) {
    side = {side.sum + load.sum, side.weight + load.weight};
  }
  static constexpr void add(Side& plain, Side* with_missing, Load load) {
    add_missing(plain, load);
    if (with_missing != nullptr) add_missing(*with_missing, load);
  }
  static constexpr void clear() {}

  /// The score is the fall in squared error, times the node's weight. No offset of the targets enters it, and
  /// a split scores as its mirror image does.
  RANKWISE_PORTABLE bool improves(BestCandidate& best, const Side& side) const {
    const double distance = distance_of_products(side.sum, all_.weight, all_.sum, side.weight);
    const double top = distance * distance;
    const double bottom = static_cast<double>(static_cast<int64_t>(side.weight)) *
                          static_cast<double>(static_cast<int64_t>(all_.weight - side.weight));
    return top >= best.score * bottom * (1 - 0x1p-40) && best.take_real(top / bottom);
  }

 private:
  Side all_;
  TargetGrid grid_;
};

}  // namespace rankwise::tree
