#include "kernels/tree/subtrees.hpp"

#include "kernels/primitives/prefix_sums.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise::tree {
namespace {

constexpr int64_t node_words = sizeof(Node) / sizeof(int64_t);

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
      Entry entry = from.at(column, position);
      if (to.values != nullptr) to.values[cell] = from.value(column, entry.code);
      // Codes are compared only within a node.
      if (to.values != nullptr && entry.code != missing_code) {
        const bool repeats = position > begin && from.at(column, position - 1).code == entry.code;
        const int64_t first = repeats ? from.find(column, begin, position, entry.code) : position;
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
      to.at(column - to.first_column, position) = from.entries[cell];
      if (from.values != nullptr)
        const_cast<double*>(to.values)[(column - to.first_column) * to.rows + position] = from.values[cell];
    }
  }
};

struct PickTally {
  TierView from;
  const int64_t* picks;
  TierView to;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    for (int64_t label = 0; label < to.classes; ++label)
      to.counts[node * to.classes + label] = from.counts[picks[node] * to.classes + label];
    if (to.values != nullptr) to.values[node] = from.values[picks[node]];
  }
};

struct WriteRecord {
  TierView from;
  int64_t shift;
  int64_t* records;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    int64_t* const record = records + index * from.record_words();
    Node node = from.nodes[index];
    if (node.children > 0) node.first_child += shift;
    memcpy(record, &node, sizeof node);
    for (int64_t label = 0; label < from.classes; ++label)
      record[node_words + label] = from.counts[index * from.classes + label];
    if (from.values != nullptr) record[node_words + from.classes] = from.values[index];
  }
};

struct ReadRecord {
  const int64_t* records;
  const int64_t* picks;
  TierView to;
  uint32_t* children;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    children[index] = 0;
    if (picks[index] < 0) return;
    const int64_t* const record = records + picks[index] * to.record_words();
    Node node;
    memcpy(static_cast<void*>(&node), record, sizeof node);
    to.nodes[index] = node;
    children[index] = static_cast<uint32_t>(node.children);
    for (int64_t label = 0; label < to.classes; ++label)
      to.counts[index * to.classes + label] = record[node_words + label];
    if (to.values != nullptr) to.values[index] = record[node_words + to.classes];
  }
};

struct NumberChildren {
  Node* nodes;
  const uint32_t* children_before;
  int64_t next_level;
  int64_t* next_picks;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    Node& node = nodes[index];
    for (int64_t child = 0; child < node.children; ++child)
      next_picks[children_before[index] + child] = node.first_child + child;
    if (node.children > 0) node.first_child = next_level + children_before[index];
  }
};

}  // namespace

void pack_entries(Stream& stream, const Level& level, const Destination* destinations, const Lists& from,
                  PackedEntries to) {
  if (from.columns > 0) for_each_index(stream, level.positions, PackEntry{level, destinations, from, to});
}

void unpack_entries(Stream& stream, PackedEntries from, const Lists& to) {
  const Range columns = from.columns.within(Range{0, to.columns}.shifted(to.first_column));
  if (!columns.empty()) for_each_index(stream, to.rows, UnpackEntry{from, columns, to});
}

void pick_tallies(Stream& stream, TierView from, const int64_t* picks, TierView to) {
  for_each_index(stream, to.size, PickTally{from, picks, to});
}

void write_records(Stream& stream, TierView from, int64_t shift, int64_t* records) {
  for_each_index(stream, from.size, WriteRecord{from, shift, records});
}

void read_records(Device& device, const int64_t* records, const int64_t* picks, TierView to,
                  int64_t next_level, int64_t* next_picks) {
  const Buffer<uint32_t> memory(device, to.size);
  uint32_t* const children = memory.span().address();
  for_each_index(device.stream(), to.size, ReadRecord{records, picks, to, children});
  sum_rows_above(device, {children, to.size, 1});
  for_each_index(device.stream(), to.size, NumberChildren{to.nodes, children, next_level, next_picks});
}

}  // namespace rankwise::tree
