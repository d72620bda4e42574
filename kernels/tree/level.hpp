// The steps by which a level of some trees becomes the next.
#pragma once

#include "kernels/tree/attributes.hpp"
#include "kernels/tree/node.hpp"
#include "kernels/tree/scores.hpp"

namespace rankwise::tree {

struct Rules {
  Algorithm algorithm = Algorithm::cart;
  Criterion criterion = Criterion::gini;
  int64_t max_depth = std::numeric_limits<int64_t>::max();
  int64_t min_samples_split = 2;
  int64_t min_samples_leaf = 1;
  /// The positions that a task takes, if not as many as suit the device. It changes no result.
  int64_t chunk_length = 0;
  int64_t max_features = std::numeric_limits<int64_t>::max();  ///< The columns that a node draws.
  uint64_t min_leaf_weight = 0;                                ///< In CART.

  constexpr bool is_regression() const { return criterion == Criterion::squared_error; }
};

/// What stays the same while trees grow.
struct Growth {
  Rules rules;
  int64_t columns;  ///< Of all ranks.
  Samples samples;
  double weight_unit;
  bool has_wide_weights;
  Logs logs;  ///< For entropy.
};

struct ClassWeight {
  uint64_t weight;
  uint32_t label;
};

/// What is known of the samples in a node.
struct Tally {
  int128 sum;  ///< Their purity, or the sum of their weighted targets.
  uint64_t weight;
  uint64_t seed;  ///< Of the columns that it draws.
  TargetGrid grid;
  /// The classes that it has, in order. None in a regression.
  uint32_t first_class;
  uint32_t classes;
};

/// A node that may be split.
struct OpenNode {
  uint32_t begin;  ///< Its samples have these positions in every list.
  uint32_t end;
  uint32_t index;  ///< Among all nodes of its level.
};

struct Level {
  const OpenNode* open;
  int64_t open_count;
  int64_t positions;
  int64_t longest;       ///< No open node has more of them.
  const Tally* tallies;  ///< [node of the level]
  const ClassWeight* classes;

  /// The open node that has this position.
  constexpr int64_t node_at(int64_t position) const {
    int64_t begin = 0;
    for (int64_t end = open_count - 1; begin < end;) {
      const int64_t middle = (begin + end) / 2;
      const bool is_before = open[middle].end <= position;
      (is_before ? begin : end) = middle + (is_before ? 1 : 0);
    }
    return begin;
  }
};

/// The nodes of a level, with their memory.
struct LevelNodes {
  static constexpr uint32_t closed = ~0U;

  Buffer<Tally> tallies;
  Buffer<ClassWeight> classes;
  Buffer<OpenNode> open;
  /// [node], or `closed`: where its samples start, and its place among the open ones.
  Buffer<uint32_t> begins;
  Buffer<uint32_t> places;
  Level level{};

  int64_t size() const { return tallies.span().size(); }
};

/// The columns of this rank that each open node tries. Without a table, a slot is a column.
struct Slots {
  /// Of the columns that a node has drawn. If all those are constant there, it takes the other of the highest
  /// precedence.
  static constexpr uint64_t drawn = ~uint64_t{0};

  int64_t count;
  const int32_t* table;         ///< [open node][slot], in ascending order, and then -1.
  const uint64_t* precedences;  ///< [open node]. 0 if it has no column here.

  constexpr int64_t column(int64_t node, int64_t slot) const {
    return table != nullptr ? table[node * count + slot] : slot;
  }
  constexpr uint64_t precedence(int64_t node) const { return table != nullptr ? precedences[node] : drawn; }
};

class DrawnColumns {
 public:
  DrawnColumns(Device& device, const Growth& growth, const Level& level, const OwnLists& lists);

  const Slots& slots() const { return slots_; }

 private:
  Buffer<int32_t> table_;
  Buffer<uint64_t> precedences_;
  Slots slots_;
};

/// The best way found to split an open node. All zeros is none.
struct Split {
  uint128 score;  ///< Over `divisor`. Higher is better.
  uint128 divisor;
  double threshold;
  uint64_t precedence;  ///< Of the columns that were tried, which counts for more than any score.
  int32_t column;
  uint32_t code;  ///< Of the threshold's lower value or the category. `missing_code` sets the missing apart.
  uint32_t children;
  int32_t missing;
};

/// For the gain ratio, over the columns that can split a node. All zeros is the start.
struct Gains {
  int128 sum;
  int64_t columns;
};

/// A rank's columns at one level.
struct Search {
  Growth growth;
  Level level;
  OwnLists lists;
  Slots slots;
};

void add_gains(Device& device, const Search& search, Span<Gains> gains);

/// `splits` start as zeros. `gains` is for the gain ratio.
void find_splits(Device& device, const Search& search, const Gains* gains, Span<Split> splits);

/// Each row of these matrices is of one rank, in order. The first row gets the outcome.
void combine_ranks(Stream& stream, Matrix<Gains> gains);
void combine_ranks(Stream& stream, Matrix<Split> splits);

/// A node whose samples are still to be tallied.
struct Child {
  uint64_t seed;
  int64_t record;  ///< Its first word among the findings.
  /// The classes that it may have: those of its parent.
  uint32_t first_class;
  uint32_t classes;
};

/// The nodes of the next level.
struct Children {
  Buffer<Child> nodes;
  const ClassWeight* classes = nullptr;
  int64_t words = 0;        ///< Of their records.
  Buffer<uint32_t> firsts;  ///< [open node], and then the number of all.
  int64_t widest = 0;       ///< The most that a node has.

  int64_t size() const { return nodes.span().size(); }
};

/// A finished level, whose nodes and outcomes are numbered on from those of the levels above.
struct Tier {
  Buffer<Node> nodes;
  Buffer<Outcome> outcomes;
  Buffer<double> values = {};  ///< In ID3, what leads to each node.
};

struct TierStart {
  int64_t node = 0;
  int64_t outcome = 0;
};

/// Without `splits`, all become leaves.
std::pair<Tier, Children> finish_level(Device& device, const Growth& growth, const LevelNodes& nodes,
                                       const Split* splits, TierStart start);

/// Which child each sample goes to, packed as tightly as a power of two allows.
struct Branches {
  int64_t* words;
  int shift;  ///< A sample has 2^shift bits.
  int tag_shift;

  static constexpr int shift_for(int64_t widest) {
    int shift = 0;
    while (int64_t{1} << (1 << shift) < widest) ++shift;
    return shift;
  }
  constexpr int64_t& word_of(Entry entry) const { return words[entry.tag >> tag_shift >> (6 - shift)]; }
  constexpr int offset_of(Entry entry) const {
    return static_cast<int>(entry.tag >> tag_shift << shift & 63);
  }
  constexpr int64_t operator()(Entry entry) const {
    return word_of(entry) >> offset_of(entry) & ((int64_t{1} << (1 << shift)) - 1);
  }
};

/// What the rank with a split's column finds out. It starts as zeros, and so the ranks can add theirs up.
struct Findings {
  Branches branches;
  uint64_t* records;
  double* values;  ///< [child], in ID3.
};

void follow_splits(Device& device, const Search& search, const Split* splits, const Children& children,
                   Findings findings);

LevelNodes open_children(Device& device, const Growth& growth, const Children& children,
                         const uint64_t* records, int64_t depth);
LevelNodes open_roots(Device& device, const Growth& growth, const TreeSeeds& seeds);

/// Fills the lists of the open `roots` from those that are sorted as a whole.
void plant(Device& device, const Growth& growth, const LevelNodes& roots, const Lists& sorted,
           const Lists& to);

/// Moves the entries of open children to their places, in order, and drops the rest.
void partition(Device& device, const Rules& rules, const Level& level, const Children& children,
               Branches branches, const LevelNodes& next, const Lists& from, const Lists& to);

}  // namespace rankwise::tree
