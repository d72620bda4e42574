#include "kernels/tree/votes.hpp"

#include <limits>

#include "kernels/runtime/tasks.hpp"

namespace rankwise::tree {
namespace {

/// Each step down waits for memory, so a CPU takes several rows side by side.
#ifdef __CUDA_ARCH__
constexpr int lanes = 1;
#else
constexpr int lanes = 16;
#endif
constexpr int64_t rows_of_a_cpu_task = 512;

struct AddVotes {
  Span<const TreeView> trees;
  Ballots ballots;
  Votes votes;
  int64_t rows_per_task;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const Range rows = Range{0, rows_per_task}.shifted(task * rows_per_task).within({0, votes.rows.rows});
    votes.rows.with_row(0, [&](const auto* cells) {
      for (int64_t tree = 0; tree < trees.size(); ++tree) lead(tree, rows, cells);
    });
  }

  RANKWISE_PORTABLE bool may_vote(int64_t tree, int64_t row) const {
    return (ballots.folds == 1 || (ballots.first_row + row) % ballots.folds == ballots.fold) &&
           (ballots.drawn == nullptr ||
            (ballots.drawn[tree * ballots.words + row / 32] >> row % 32 & 1) == 0);
  }

  template <class T>
  RANKWISE_PORTABLE void lead(int64_t number, Range rows, const T* cells) const {
    const TreeView tree = trees[number];
    const int64_t width = votes.rows.width;
    while (!rows.empty()) {
      int64_t own[lanes];
      int64_t at[lanes];
      int count = 0;
      for (; !rows.empty() && count < lanes; ++rows.begin) {
        own[count] = rows.begin;
        at[count] = tree.root;
        count += may_vote(number, rows.begin) ? 1 : 0;
      }
      if (tree.values != nullptr) {
        for (int lane = 0; lane < count; ++lane) at[lane] = end_by_values(tree, cells + own[lane] * width);
      } else {
        walk_in_two(tree, cells, own, at, count);
      }
      for (int lane = 0; lane < count; ++lane) vote(tree, own[lane], at[lane]);
    }
  }

  /// A row that has reached its leaf gives its lane to the last.
  template <class T>
  RANKWISE_PORTABLE void walk_in_two(const TreeView& tree, const T* cells, int64_t* rows, int64_t* at,
                                     int count) const {
    while (count > 0) {
      for (int lane = 0; lane < count; ++lane) {
        const Node node = tree.nodes[at[lane]];
        if (node.is_leaf()) {
          --count;
          const int64_t row = rows[lane];
          const int64_t leaf = at[lane];
          rows[lane] = rows[count];
          at[lane] = at[count];
          rows[count] = row;
          at[count] = leaf;
          continue;
        }
        at[lane] =
            node.first + TreeView::binary_branch(node, cells[rows[lane] * votes.rows.width + node.feature],
                                                 votes.are_categories[node.feature] != 0);
#ifndef __CUDA_ARCH__
        __builtin_prefetch(tree.nodes + at[lane]);
#endif
      }
    }
  }

  template <class T>
  RANKWISE_PORTABLE static int64_t end_by_values(const TreeView& tree, const T* row) {
    int64_t at = tree.root;
    for (Node node = tree.nodes[at]; !node.is_leaf(); node = tree.nodes[at]) {
      const int64_t branch = tree.branch_by_value(node, row[node.feature]);
      if (branch < 0) break;
      at = node.first + branch;
    }
    return at;
  }

  RANKWISE_PORTABLE void vote(const TreeView& tree, int64_t row, int64_t node) const {
    const Range own = tree.outcomes_of(node);
    ++votes.voters[row];
    if (votes.ends != nullptr) votes.ends[row] = node;
    if (votes.classes == 0) return void(votes.sums[row] += tree.outcomes[own.begin].value);
    double total = 0;
    Outcome heaviest;
    for (int64_t index = own.begin; index < own.end; ++index) {
      total += tree.outcomes[index].weight;
      if (tree.outcomes[index].weight > heaviest.weight) heaviest = tree.outcomes[index];
    }
    if (votes.sums == nullptr) return void(votes.winners[row] = static_cast<int64_t>(heaviest.value));
    for (int64_t index = own.begin; index < own.end; ++index) {
      const Outcome outcome = tree.outcomes[index];
      votes.sums[row * votes.classes + static_cast<int64_t>(outcome.value)] +=
          own.size() == 1 ? 1 : outcome.weight / total;
    }
  }
};

struct CountVotes {
  Votes votes;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    const uint32_t voters = votes.voters[row];
    const int64_t width = votes.classes > 0 ? votes.classes : 1;
    if (votes.sums != nullptr) {
      double* const sums = votes.sums + row * width;
      int64_t winner = 0;
      for (int64_t place = 0; place < width; ++place) {
        if (voters != 1)
          sums[place] = voters > 0 ? sums[place] / voters : std::numeric_limits<double>::quiet_NaN();
        if (sums[place] > sums[winner]) winner = place;
      }
      votes.winners[row] = winner;
    }
    if (voters == 0) votes.winners[row] = -1;
  }
};

struct NameWinner {
  Span<int64_t> winners;
  const int64_t* labels;

  RANKWISE_PORTABLE void operator()(int64_t row) const { winners[row] = labels[winners[row]]; }
};

}  // namespace

void add_votes(Stream& stream, Span<const TreeView> trees, const Ballots& ballots, const Votes& votes) {
  const int64_t rows = votes.rows.rows;
  const int64_t each = stream.on_gpu() ? 1 : rows_of_a_cpu_task;
  for_each_task(stream, ceil_div(rows, each), 8 * rows * trees.size(), AddVotes{trees, ballots, votes, each});
}

void count_votes(Stream& stream, const Votes& votes) {
  for_each_index(stream, votes.rows.rows, CountVotes{votes});
}

void name_winners(Stream& stream, Span<int64_t> winners, const int64_t* labels) {
  for_each_index(stream, winners.size(), NameWinner{winners, labels});
}

}  // namespace rankwise::tree
