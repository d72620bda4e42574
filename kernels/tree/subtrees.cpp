#include "kernels/tree/subtrees.hpp"

#include "kernels/runtime/tasks.hpp"

namespace rankwise::tree {
namespace {

struct PackEntry {
  Level level;
  const Destination* destinations;
  Lists from;
  PackedEntries to;

  RANKWISE_PORTABLE void operator()(int64_t position) const {
    const int64_t node = level.node_at(position);
    const int64_t begin = level.open[node].begin;
    const Destination destination = destinations[node];
    int64_t cell =
        (destination.place + position - begin) * to.columns.size() + from.first_column - to.columns.begin;
    for (int64_t column = 0; column < from.columns; ++column, ++cell) {
      Entry entry = from[column][position];
      if (to.values != nullptr) to.values[cell] = from[column].value(entry.code);
      // Codes are compared only within a node.
      if (to.values != nullptr && entry.code != missing_code) {
        const bool repeats = position > begin && from[column][position - 1].code == entry.code;
        const int64_t first = repeats ? from[column].find(begin, position, entry.code) : position;
        entry.code = static_cast<uint32_t>(destination.begin + first - begin);
      }
      to.entries[cell] = entry;
    }
  }
};

struct UnpackEntry {
  PackedEntries from;
  Range columns;
  Lists to;

  RANKWISE_PORTABLE void operator()(int64_t position) const {
    for (int64_t column = columns.begin; column < columns.end; ++column) {
      const int64_t cell = position * from.columns.size() + column - from.columns.begin;
      to[column - to.first_column][position] = from.entries[cell];
      if (from.values != nullptr)
        const_cast<double*>(to.values)[(column - to.first_column) * to.codes + position] = from.values[cell];
    }
  }
};

struct PickTally {
  const Tally* from;
  OpenNode* open;
  Tally* tallies;
  uint32_t* places;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    tallies[node] = from[open[node].index];
    places[node] = open[node].index = static_cast<uint32_t>(node);
  }
};

struct RenumberNode {
  Span<Node> nodes;
  TierStart start;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    nodes[index].first += static_cast<uint32_t>(nodes[index].is_leaf() ? start.outcome : start.node);
  }
};

struct GraftNode {
  Node* nodes;
  Span<const Graft> grafts;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    nodes[grafts[index].to] = nodes[grafts[index].from];
  }
};

}  // namespace

void pack_entries(Stream& stream, const Level& level, const Destination* destinations, const Lists& from,
                  PackedEntries to) {
  if (from.columns > 0) for_each_index(stream, level.positions, PackEntry{level, destinations, from, to});
}

void unpack_entries(Stream& stream, PackedEntries from, const Lists& to) {
  const Range columns = from.columns.within(Range{0, to.columns}.shifted(to.first_column));
  if (!columns.empty()) for_each_index(stream, to.codes, UnpackEntry{from, columns, to});
}

LevelNodes pick_nodes(Device& device, const Level& level, const std::vector<OpenNode>& picked) {
  std::vector<OpenNode> open;
  uint32_t end = 0;
  uint32_t longest = 0;
  for (const OpenNode& node : picked) {
    longest = std::max(longest, node.end - node.begin);
    const uint32_t begin = std::exchange(end, end + node.end - node.begin);
    open.push_back({begin, end, node.index});
  }
  const int64_t count = std::ssize(open);
  LevelNodes nodes{{device, count}, {}, {device, open}, {}, {device, count}};
  nodes.level = {nodes.open.span().address(),    count,        end, longest,
                 nodes.tallies.span().address(), level.classes};
  for_each_index(device.stream(), count,
                 PickTally{level.tallies, nodes.open.span().address(), nodes.tallies.span().address(),
                           nodes.places.span().address()});
  return nodes;
}

void renumber(Stream& stream, Span<Node> nodes, TierStart start) {
  for_each_index(stream, nodes.size(), RenumberNode{nodes, start});
}

void graft(Stream& stream, Node* nodes, Span<const Graft> grafts) {
  for_each_index(stream, grafts.size(), GraftNode{nodes, grafts});
}

}  // namespace rankwise::tree
