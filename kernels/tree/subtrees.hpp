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

/// The nodes of one level of a tree, or of some subtrees.
struct TierView {
  int64_t size;
  int64_t classes;
  Node* nodes;
  int64_t* counts;  ///< [node][class]
  int64_t* values;  ///< In ID3 their bits, and otherwise null.

  /// The words of a record, which is a node with its counts and its value.
  constexpr int64_t record_words() const {
    return int64_t{sizeof(Node) / sizeof(int64_t)} + classes + (values != nullptr ? 1 : 0);
  }
};

/// Node i of `to` gets the counts and the value of node `picks[i]`.
void pick_tallies(Stream& stream, TierView from, const int64_t* picks, TierView to);

/// Adds `shift` to each first child.
void write_records(Stream& stream, TierView from, int64_t shift, int64_t* records);

/// Node i of `to` becomes record `picks[i]`, unless that is negative, with its children numbered from
/// `next_level` on in the order of the nodes. `next_picks` gets the record of each child.
void read_records(Device& device, const int64_t* records, const int64_t* picks, TierView to,
                  int64_t next_level, int64_t* next_picks);

}  // namespace rankwise::tree
