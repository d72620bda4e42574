// The open nodes of a level go to ranks that grow their subtrees alone, and the subtrees become one tree
// again.
#pragma once

#include "kernels/tree/level.hpp"

namespace rankwise::tree {

/// Where the entries of an open node go.
struct Destination {
  uint32_t place;  ///< Among those that are sent, which lie rank by rank.
  uint32_t begin;  ///< In the lists of the rank that gets them.
};

/// Entries on their way, as [position][column] for some neighbouring columns.
struct PackedEntries {
  Range columns;
  Entry* entries;
  double* values;  ///< Of float64 alone, whose codes are positions.
};

void pack_entries(Stream& stream, const Level& level, const Destination* destinations, const Lists& from,
                  PackedEntries to);
/// Takes the columns that both have.
void unpack_entries(Stream& stream, PackedEntries from, const Lists& to);

/// Some open nodes of a level as a level of their own, whose positions start at 0. It shares their classes.
LevelNodes pick_nodes(Device& device, const Level& level, const std::vector<OpenNode>& picked);

/// For nodes and outcomes that now follow so many others.
void renumber(Stream& stream, Span<Node> nodes, TierStart start);

/// Node `to` becomes a copy of node `from`.
struct Graft {
  int64_t to;
  int64_t from;
};

void graft(Stream& stream, Node* nodes, Span<const Graft> grafts);

}  // namespace rankwise::tree
