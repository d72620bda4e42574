// The steps by which a level of a tree becomes the next.
#pragma once

#include "kernels/tree/attributes.hpp"
#include "kernels/tree/node.hpp"
#include "kernels/tree/scores.hpp"

namespace rankwise::tree {

/// Rows, and so positions and counts within a node, fit 32 bits. That keeps an entry at 8 bytes.
inline constexpr int64_t most_rows = std::numeric_limits<int32_t>::max();

struct Rules {
  Algorithm algorithm = Algorithm::cart;
  Criterion criterion = Criterion::gini;
  int64_t max_depth = std::numeric_limits<int64_t>::max();
  int64_t min_samples_split = 2;
  int64_t min_samples_leaf = 1;
  /// The positions that a task takes, if not as many as suit the device. It changes no result.
  int64_t chunk_length = 0;
};

/// What stays the same while a tree grows.
struct Growth {
  Rules rules;
  int64_t rows;
  int64_t classes;
  const uint32_t* labels;
  const int64_t* logs;  ///< Null for Gini.
};

/// A node that may be split.
struct OpenNode {
  int128 purity;
  uint32_t begin;  ///< Its rows have these positions in every list.
  uint32_t end;
  int64_t index;  ///< Among all nodes of its level.
};

struct Level {
  const OpenNode* open;
  int64_t open_count;
  int64_t positions;
  const int64_t* counts;  ///< [node of the level][class]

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

/// The best way found to split an open node. All zeros is none.
struct Split {
  uint128 score;  ///< Over `divisor`. Higher is better.
  uint128 divisor;
  double threshold;
  int64_t column;
  uint32_t code;  ///< Of the threshold's lower value or the category. `missing_code` sets the missing apart.
  uint32_t children;
  int64_t missing;
};

/// For the gain ratio, over the columns that can split a node. All zeros is the start.
struct Gains {
  int128 sum;
  int64_t columns;
};

/// Adds to `gains` those of some columns.
void add_gains(Device& device, const Growth& growth, const Level& level, const Lists& lists,
               Span<Gains> gains);

/// Improves `splits` by some columns, which must be later than those before. `gains` is for the gain ratio.
void find_splits(Device& device, const Growth& growth, const Level& level, const Lists& lists,
                 const Gains* gains, Span<Split> splits);

/// Each row of these matrices is of one rank, in order. The first row gets the outcome.
void combine_ranks(Stream& stream, Matrix<Gains> gains);
void combine_ranks(Stream& stream, Matrix<Split> splits);

/// The children of a level's open nodes.
struct Forks {
  Buffer<uint32_t> first_children;  ///< [open node], among the next level, and then their number.
  int64_t children = 0;
  int64_t widest = 0;
};

/// Writes the splits into the level's `nodes`. `next_level` is the number of the first child.
Forks make_forks(Device& device, const Growth& growth, const Level& level, const Split* splits, Node* nodes,
                 int64_t next_level);

/// Which child each row goes to, packed as tightly as a power of two allows.
struct Branches {
  int64_t* words;
  int shift;  ///< A row has 2^shift bits.

  static constexpr int shift_for(int64_t widest) {
    int shift = 0;
    while (int64_t{1} << (1 << shift) < widest) ++shift;
    return shift;
  }
  constexpr int64_t& word_of(int64_t row) const { return words[row >> (6 - shift)]; }
  constexpr int offset_of(int64_t row) const { return static_cast<int>(row << shift & 63); }
  constexpr int64_t operator()(int64_t row) const {
    return word_of(row) >> offset_of(row) & ((int64_t{1} << (1 << shift)) - 1);
  }
};

/// What the rank with a split's column finds out. It starts as zeros, and so the ranks can add theirs up.
struct Findings {
  Branches branches;
  int64_t* counts;  ///< [child][class]
  double* values;   ///< [child], in ID3.
};

void follow_splits(Device& device, const Growth& growth, const Level& level, const Lists& lists,
                   const Split* splits, const Forks& forks, Findings findings);

/// Adds all rows to the root's counts.
void count_classes(Stream& stream, const Growth& growth, int64_t* counts);

/// The open ones among the nodes of a level.
struct OpenNodes {
  static constexpr uint32_t closed = ~0U;

  Buffer<OpenNode> open;
  Buffer<uint32_t> begins;  ///< [node], or `closed`.
  Level level;
};

/// Also makes leaves of all `nodes`.
OpenNodes open_nodes(Device& device, const Growth& growth, const int64_t* counts, Span<Node> nodes,
                     int64_t depth);

/// Moves the entries of open children to their places, in order, and drops the rest.
void partition(Device& device, const Growth& growth, const Level& level, const Forks& forks,
               Branches branches, const OpenNodes& next, const Lists& from, const Lists& to);

}  // namespace rankwise::tree
