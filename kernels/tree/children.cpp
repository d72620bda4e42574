// From the splits of a level to its finished nodes, and to the records of their children.
#include "kernels/tree/records.hpp"

namespace rankwise::tree {
namespace {

/// The columns of `sizes` in which each node counts what it needs.
enum Needs : int { children_needed, words_needed, outcomes_needed, kinds_of_needs };

struct Forks {
  Rules rules;
  const Tally* tallies;
  const uint32_t* places;
  const Split* splits;
  Matrix<uint64_t> sizes;  ///< [node], then the totals, and then the most children of any.

  constexpr int64_t children_of(int64_t node) const {
    return splits == nullptr || places[node] == LevelNodes::closed ? 0 : splits[places[node]].children;
  }
};

struct CountNeeds {
  Forks forks;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    const uint64_t children = forks.children_of(node);
    const uint32_t classes = forks.tallies[node].classes;
    forks.sizes(node, children_needed) = children;
    forks.sizes(node, words_needed) = children * record_words(forks.rules, classes);
    forks.sizes(node, outcomes_needed) = children > 0 ? 0 : classes > 0 ? classes : 1;
    uint64_t& widest = forks.sizes(forks.sizes.rows() - 1, 0);
    if (children > atomic_peek(widest)) atomic_max(widest, children);
  }
};

struct WriteNodes {
  Forks forks;
  Level level;
  double weight_unit;
  TierStart next;  ///< The first child, and the first outcome of this level.
  Node* nodes;
  Outcome* outcomes;
  Child* children;
  uint32_t* first_children;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    const Tally tally = forks.tallies[node];
    const auto first_child = static_cast<int64_t>(forks.sizes(node, children_needed));
    const int64_t count = forks.children_of(node);
    if (const uint32_t place = forks.places[node]; place != LevelNodes::closed) {
      first_children[place] = static_cast<uint32_t>(first_child);
      if (place + 1 == level.open_count)
        first_children[place + 1] = static_cast<uint32_t>(first_child + count);
    }
    if (count == 0) return write_leaf(node, tally);
    const Split& split = forks.splits[forks.places[node]];
    nodes[node] = {split.threshold, split.column, split.missing,
                   static_cast<uint32_t>(next.node + first_child), split.children};
    const auto first_word = static_cast<int64_t>(forks.sizes(node, words_needed));
    for (int64_t branch = 0; branch < count; ++branch) {
      children[first_child + branch] = {random_bits(tally.seed, branch),
                                        first_word + branch * record_words(forks.rules, tally.classes),
                                        tally.first_class, tally.classes};
    }
  }

  RANKWISE_PORTABLE void write_leaf(int64_t node, const Tally& tally) const {
    const auto first = static_cast<int64_t>(forks.sizes(node, outcomes_needed));
    Node leaf;
    leaf.first = static_cast<uint32_t>(next.outcome + first);
    leaf.count = tally.classes > 0 ? tally.classes : 1;
    nodes[node] = leaf;
    if (tally.classes == 0)
      outcomes[first] = {tally.grid.mean(tally.sum, tally.weight),
                         static_cast<double>(tally.weight) * weight_unit};
    for (uint32_t index = 0; index < tally.classes; ++index) {
      const ClassWeight own = level.classes[tally.first_class + index];
      outcomes[first + index] = {static_cast<double>(own.label),
                                 static_cast<double>(own.weight) * weight_unit};
    }
  }
};

/// The splits whose columns this rank has.
struct OwnSplits {
  Level level;
  OwnLists lists;
  const Split* splits;

  /// Negative if the node has no split here.
  constexpr int64_t column_of(int64_t node) const {
    const int64_t column = splits[node].column - lists.first_column();
    return splits[node].children > 0 && column < lists.columns() ? column : -1;
  }
  RANKWISE_PORTABLE bool starts_value(int64_t node, const List& list, int64_t position) const {
    return position == level.open[node].begin || list[position].code != list[position - 1].code;
  }
};

struct CountValues {
  OwnSplits own;

  RANKWISE_PORTABLE void operator()(int64_t /*only column*/, int64_t node, Range part,
                                    StridedArray<uint32_t> counts) const {
    const int64_t column = own.column_of(node);
    for (int64_t position = part.begin; column >= 0 && position < part.end; ++position)
      counts[0] += own.starts_value(node, own.lists[column], position) ? 1 : 0;
  }
};

template <class Recorder>
struct FollowSplits {
  OwnSplits own;
  ChunkCarries<uint32_t> values_before;  ///< Without bins in CART.
  const uint32_t* first_children;
  Records records;
  Findings findings;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    values_before.chunks.for_each_part(own.level, task, [&](int64_t node, Range part) {
      if (const int64_t column = own.column_of(node); column >= 0) follow(node, own.lists[column], part);
    });
  }

  /// The list is sorted, so the samples of a child come in runs.
  RANKWISE_PORTABLE void follow(int64_t node, const List& list, Range part) const {
    const Split split = own.splits[node];
    const bool is_id3 = values_before.bins > 0;
    const bool takes_one_value = list.is_category() && split.code != missing_code;
    const auto side_of = [&](uint32_t code) -> int64_t {
      const bool is_left = takes_one_value ? code == split.code : code <= split.code;
      return code == missing_code ? split.missing : is_left ? 0 : 1;
    };
    int64_t branch = -1;
    if (is_id3) {
      values_before.add_whole_chunks(0, own.level.open[node].begin, part.begin,
                                     [&](int64_t /*bin*/, uint32_t values) { branch += values; });
    }
    while (!part.empty()) {
      const uint32_t code = list[part.begin].code;
      if (!is_id3) {
        branch = side_of(code);
      } else if (own.starts_value(node, list, part.begin)) {
        findings.values[first_children[node] + ++branch] = list.value(code);
      }
      Recorder recorder(records, first_children[node] + branch);
      for (; !part.empty(); ++part.begin) {
        const Entry entry = list[part.begin];
        if (is_id3 ? entry.code != code : side_of(entry.code) != branch) break;
        look_ahead(records.samples, list, part.begin, own.level.positions);
        recorder.add(records.samples, entry);
        if (!std::is_same_v<Recorder, SumRecorder> && branch != 0)
          atomic_add(findings.branches.word_of(entry), branch << findings.branches.offset_of(entry));
      }
      recorder.flush();
    }
  }
};

}  // namespace

std::pair<Tier, Children> finish_level(Device& device, const Growth& growth, const LevelNodes& nodes,
                                       const Split* splits, TierStart start) {
  Stream& stream = device.stream();
  const int64_t count = nodes.size();
  const Buffer<uint64_t> memory(device, (count + 2) * kinds_of_needs);
  const Span<uint64_t> ends = memory.slice({count * kinds_of_needs, (count + 2) * kinds_of_needs});
  const Forks forks{growth.rules,
                    nodes.level.tallies,
                    nodes.places.span().address(),
                    splits,
                    {memory.span().address(), count + 2, kinds_of_needs}};
  stream.zero(ends.as<std::byte>());
  for_each_index(stream, count, CountNeeds{forks});
  sum_rows_above(device, forks.sizes.slice({0, count + 1}));
  const std::vector<int64_t> totals = stream.download(ends.as<int64_t>());

  Tier tier{{device, count}, {device, totals[outcomes_needed]}};
  Children children{{device, totals[children_needed]},
                    nodes.level.classes,
                    totals[words_needed],
                    {device, nodes.level.open_count + 1},
                    totals[kinds_of_needs]};
  for_each_task(stream, count, 4 * count,
                WriteNodes{forks,
                           nodes.level,
                           growth.weight_unit,
                           {start.node + count, start.outcome},
                           tier.nodes.span().address(),
                           tier.outcomes.span().address(),
                           children.nodes.span().address(),
                           children.firsts.span().address()});
  return {std::move(tier), std::move(children)};
}

void follow_splits(Device& device, const Search& search, const Split* splits, const Children& children,
                   Findings findings) {
  if (search.lists.columns() == 0) return;
  const Rules& rules = search.growth.rules;
  const OwnSplits own{search.level, search.lists, splits};
  const Chunks chunks(device.stream(), rules, search.level.positions, 1, 1);
  const Records records{search.growth.samples, children.nodes.span().address(), children.classes,
                        findings.records};
  const auto follow = [&](const ChunkCarries<uint32_t>& values_before) {
    for_each_recorder(rules, [&]<class Recorder>(std::type_identity<Recorder>) {
      for_each_task(
          device.stream(), chunks.tasks(), 4 * chunks.cells(),
          FollowSplits<Recorder>{own, values_before, children.firsts.span().address(), records, findings});
    });
  };
  if (rules.algorithm == Algorithm::cart) return follow({chunks, 0, nullptr});
  follow(CountedCarries<uint32_t>(device, search.level, chunks, 1, CountValues{own}).carries());
}

}  // namespace rankwise::tree
