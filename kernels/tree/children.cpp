// From the splits of a level to the nodes of the next: their numbers, their counts, and which are open.
#include "kernels/primitives/atomics.hpp"
#include "kernels/tree/chunks.hpp"

namespace rankwise::tree {
namespace {

struct CountChildren {
  const Split* splits;
  uint32_t* children;
  uint32_t* widest;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    children[index] = splits[index].children;
    if (children[index] > atomic_peek(*widest)) atomic_max(*widest, children[index]);
  }
};

struct WriteForks {
  Level level;
  const Split* splits;
  const uint32_t* first_children;
  int64_t next_level;
  Node* nodes;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const Split& split = splits[index];
    if (split.children == 0) return;
    nodes[level.open[index].index] = {split.column, split.children, next_level + first_children[index],
                                      split.missing, split.threshold};
  }
};

/// Saves up the additions to one node's counts, for which many tasks could otherwise queue.
class ClassTally {
 public:
  RANKWISE_PORTABLE explicit ClassTally(int64_t classes)
      : saved_classes_(classes < few_bins ? classes : few_bins) {}

  RANKWISE_PORTABLE void add(int64_t* counts, int64_t label) {
    if (counts != counts_) flush();
    counts_ = counts;
    if (label < few_bins) {
      ++saved_[label];
    } else {
      atomic_add(counts[label], 1);
    }
  }

  RANKWISE_PORTABLE void flush() {
    for (int64_t label = 0; label < saved_classes_; ++label) {
      if (saved_[label] != 0) atomic_add(counts_[label], saved_[label]);
      saved_[label] = 0;
    }
  }

 private:
  int64_t saved_classes_;
  int64_t* counts_ = nullptr;
  uint32_t saved_[few_bins] = {};
};

struct CountRoot {
  Growth growth;
  Chunks chunks;
  int64_t* counts;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    ClassTally tally(growth.classes);
    const Range rows = chunks.of_task(task);
    for (int64_t row = rows.begin; row < rows.end; ++row) tally.add(counts, growth.labels[row]);
    tally.flush();
  }
};

/// The splits whose columns are in `lists`.
struct OwnSplits {
  Level level;
  Lists lists;
  const Split* splits;

  /// Negative if the node has no split here.
  constexpr int64_t column_of(int64_t node) const {
    const int64_t column = splits[node].column - lists.first_column;
    return splits[node].children > 0 && column < lists.columns ? column : -1;
  }
  constexpr bool starts_value(int64_t node, int64_t column, int64_t position) const {
    return position == level.open[node].begin ||
           lists.at(column, position).code != lists.at(column, position - 1).code;
  }
};

struct CountValues {
  OwnSplits own;

  RANKWISE_PORTABLE void operator()(int64_t /*only column*/, int64_t node, Range part,
                                    uint32_t* count) const {
    const int64_t column = own.column_of(node);
    for (int64_t position = part.begin; column >= 0 && position < part.end; ++position)
      *count += own.starts_value(node, column, position) ? 1 : 0;
  }
};

struct FollowSplits {
  Growth growth;
  OwnSplits own;
  Chunks chunks;
  ChunkCarries values_before;  ///< In ID3.
  const uint32_t* first_children;
  Findings findings;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    ClassTally tally(growth.classes);
    chunks.for_each_part(own.level, task, [&](int64_t node, Range part) {
      if (own.column_of(node) >= 0) follow(node, part, tally);
    });
    tally.flush();
  }

  RANKWISE_PORTABLE void follow(int64_t node, Range part, ClassTally& tally) const {
    const Split split = own.splits[node];
    const int64_t column = own.column_of(node);
    const int64_t first_child = first_children[node];
    const bool is_id3 = growth.rules.algorithm == Algorithm::id3;
    const bool takes_one_value = own.lists.are_categories[column] != 0 && split.code != missing_code;
    int64_t branch = -1;
    if (is_id3) {
      values_before.add_whole_chunks(0, own.level.open[node].begin, part.begin,
                                     [&](int64_t /*bin*/, uint32_t values) { branch += values; });
    }
    for (int64_t position = part.begin; position < part.end; ++position) {
      const Entry entry = own.lists.at(column, position);
      if (!is_id3) {
        const bool is_left = takes_one_value ? entry.code == split.code : entry.code <= split.code;
        branch = entry.code == missing_code ? split.missing : is_left ? 0 : 1;
      } else if (own.starts_value(node, column, position)) {
        findings.values[first_child + ++branch] = own.lists.value(column, entry.code);
      }
      const Branches& branches = findings.branches;
      const int64_t row = own.lists.row_of(entry);
      if (branch != 0) atomic_add(branches.word_of(row), branch << branches.offset_of(row));
      tally.add(findings.counts + (first_child + branch) * growth.classes, own.lists.label_of(entry));
    }
  }
};

/// Rows of `tallies` are whether a node is open and, if so, its size.
struct JudgeNodes {
  Growth growth;
  const int64_t* counts;
  bool may_split;
  Node* nodes;
  Matrix<uint32_t> tallies;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    int64_t size = 0;
    int64_t present = 0;
    for (int64_t label = 0; label < growth.classes; ++label) {
      size += counts[node * growth.classes + label];
      present += counts[node * growth.classes + label] > 0 ? 1 : 0;
    }
    const bool is_open = may_split && present > 1 && size >= growth.rules.min_samples_split &&
                         size / 2 >= growth.rules.min_samples_leaf;
    tallies(node, 0) = is_open ? 1 : 0;
    tallies(node, 1) = is_open ? static_cast<uint32_t>(size) : 0;
    nodes[node] = {};
  }
};

struct ListOpenNodes {
  Growth growth;
  const int64_t* counts;
  Matrix<uint32_t> before;
  OpenNode* open;
  uint32_t* begins;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    begins[node] = OpenNodes::closed;
    if (before(node + 1, 0) == before(node, 0)) return;
    int128 purity = 0;
    for (int64_t label = 0; label < growth.classes; ++label) {
      const int64_t count = counts[node * growth.classes + label];
      purity += growth.logs == nullptr ? GiniWeight{}(count) : EntropyWeight{growth.logs}(count);
    }
    begins[node] = before(node, 1);
    open[before(node, 0)] = {purity, before(node, 1), before(node + 1, 1), node};
  }
};

}  // namespace

Forks make_forks(Device& device, const Growth& growth, const Level& level, const Split* splits, Node* nodes,
                 int64_t next_level) {
  Stream& stream = device.stream();
  const int64_t count = level.open_count;
  Buffer<uint32_t> memory(device, count + 2);  // The widest fork comes last.
  uint32_t* const firsts = memory.span().address();
  stream.zero(memory.slice({count, count + 2}).as<std::byte>());
  for_each_task(stream, count, count, CountChildren{splits, firsts, firsts + count + 1});
  sum_rows_above(device, {firsts, count + 1, 1});
  for_each_task(stream, count, count * growth.classes, WriteForks{level, splits, firsts, next_level, nodes});
  const std::vector<uint32_t> totals = stream.download(memory.slice({count, count + 2}));
  return {std::move(memory), totals[0], totals[1]};
}

void follow_splits(Device& device, const Growth& growth, const Level& level, const Lists& lists,
                   const Split* splits, const Forks& forks, Findings findings) {
  if (lists.columns == 0) return;
  const OwnSplits own{level, lists, splits};
  const Chunks chunks(device.stream(), growth.rules, level.positions, 1, 1);
  const auto follow = [&](const ChunkCarries& values_before) {
    for_each_task(
        device.stream(), chunks.tasks(), chunks.cells(),
        FollowSplits{growth, own, chunks, values_before, forks.first_children.span().address(), findings});
  };
  if (growth.rules.algorithm == Algorithm::cart) return follow({chunks, 0, nullptr});
  follow(CountedCarries(device, level, chunks, 1, CountValues{own}).carries());
}

void count_classes(Stream& stream, const Growth& growth, int64_t* counts) {
  const Chunks chunks(stream, growth.rules, growth.rows, 1, few_bins);
  for_each_task(stream, chunks.tasks(), chunks.cells(), CountRoot{growth, chunks, counts});
}

OpenNodes open_nodes(Device& device, const Growth& growth, const int64_t* counts, Span<Node> nodes,
                     int64_t depth) {
  Stream& stream = device.stream();
  const int64_t count = nodes.size();
  const Buffer<uint32_t> memory(device, 2 * (count + 1));
  const Matrix<uint32_t> tallies(memory.span().address(), count + 1, 2);
  for_each_task(stream, count, count * growth.classes,
                JudgeNodes{growth, counts, depth < growth.rules.max_depth, nodes.address(), tallies});
  sum_rows_above(device, tallies);
  const std::vector<uint32_t> totals = stream.download(memory.slice({2 * count, 2 * count + 2}));
  OpenNodes open_nodes{{device, totals[0]}, {device, count}, {}};
  open_nodes.level = {open_nodes.open.span().address(), totals[0], totals[1], counts};
  for_each_task(stream, count, count * growth.classes,
                ListOpenNodes{growth, counts, tallies, open_nodes.open.span().address(),
                              open_nodes.begins.span().address()});
  return open_nodes;
}

}  // namespace rankwise::tree
