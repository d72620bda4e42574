// Leads rows through trees, and adds up what their leaves say.
#pragma once

#include "kernels/primitives/points.hpp"
#include "kernels/runtime/stream.hpp"
#include "kernels/tree/node.hpp"

namespace rankwise::tree {

/// A row's votes are added in the order of the trees, which fixes their rounding.
struct Votes {
  Points rows;
  const uint8_t* are_categories;
  int64_t classes;  ///< 0 in a regression.
  /// [row][class] of shares, or [row] of means. Null for a lone tree of which only `winners` are wanted.
  double* sums;
  uint32_t* voters;  ///< [row]: how many trees have voted.
  int64_t* winners;  ///< [row]: a class, or -1 without a vote.
  int64_t* ends;     ///< [row], or null: where it has ended in the last tree.
};

/// Which rows a tree votes on. Rows are numbered from `first_row` on.
struct Ballots {
  int64_t first_row = 0;
  /// Only those whose number leaves this remainder.
  int64_t fold = 0;
  int64_t folds = 1;
  /// [tree][word], or null. Not those whose bit is set, counted from the first row.
  const uint32_t* drawn = nullptr;
  int64_t words = 0;
};

void add_votes(Stream& stream, Span<const TreeView> trees, const Ballots& ballots, const Votes& votes);

/// Turns sums into means, or NaN without a vote, and finds the winners. Of equals, the lowest class wins.
void count_votes(Stream& stream, const Votes& votes);

/// Replaces each class by its label.
void name_winners(Stream& stream, Span<int64_t> winners, const int64_t* labels);

}  // namespace rankwise::tree
