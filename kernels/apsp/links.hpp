// The steps that take one level of vertices out of a graph, and that turn all levels into lists for sweeps.
#pragma once

#include <optional>

#include "kernels/apsp/adjacency.hpp"
#include "kernels/apsp/distance.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::apsp {

inline constexpr uint64_t no_edge = unreachable<uint64_t>;

/// The edges between two vertices. Both have the link.
struct Link {
  int32_t owner;
  int32_t other;
  uint64_t out;
  uint64_t in;
};

/// The vertices that are left, numbered in their order. Links are sorted by both ends, and number under 2^31.
struct LinkLists {
  int64_t vertices;
  const int32_t* names;    ///< Their numbers in the whole graph.
  const uint32_t* starts;  ///< Of each vertex, and the end.
  Span<const Link> links;

  constexpr uint32_t degree(int64_t vertex) const { return starts[vertex + 1] - starts[vertex]; }
};

void find_starts(Stream& stream, Span<const Link> links, Span<uint32_t> starts);

/// Vertices with few edges, of which no two are neighbours.
struct ChosenLevel {
  Buffer<uint32_t> before;  ///< [vertex, and the end][chosen vertices, their links]
  int64_t vertices;
  int64_t links;
  int64_t offers;       ///< The other vertices' links to each other, and their shortcuts, with repeats.
  int64_t most_offers;  ///< No one vertex has more.
};

ChosenLevel choose_level(Device& device, const LinkLists& graph);
/// All vertices, as the core is taken.
ChosenLevel choose_all(Device& device, const LinkLists& graph);

/// For each vertex that stays.
struct Survivors {
  int32_t* names;
  uint8_t* are_touched;  ///< Whether a neighbour is in the level.
};

/// Copies the level's links, with places from `first_place` on for their owners and names for their other
/// ends. `places` is by name.
void set_level_aside(Stream& stream, const LinkLists& graph, const ChosenLevel& level, int64_t first_place,
                     Link* links, int32_t* places, Survivors survivors);

/// For sorting it.
inline constexpr int64_t bytes_per_offer = 37;

/// The links that some `owners` have once the level is out. A shortcut longer than `longest` is no edge. None
/// if the owners have more than `most_offers`.
std::optional<Buffer<Link>> add_shortcuts(Device& device, const LinkLists& graph, const ChosenLevel& level,
                                          Range owners, uint64_t longest, int64_t most_offers);

/// Without the edges that `mark_needless_edges` has marked, and without links that then have none.
Buffer<Link> drop_marked_edges(Device& device, Span<const Link> links, const uint8_t* marks);

/// Makes the lists of a `ContractionHierarchy` from the links of all levels and then of the core.
class HierarchyLists {
 public:
  HierarchyLists(Device& device, Span<const Link> links, int64_t first_of_core);

  /// Up, and down.
  std::array<int64_t, 2> edges() const { return edges_; }
  void write(int side, const int32_t* places, Span<int64_t> starts, Span<int32_t> targets,
             const Block& weights) const;

 private:
  Stream& stream_;
  Span<const Link> links_;
  Buffer<uint32_t> before_;  ///< [link, and the end][side]
  std::array<int64_t, 2> edges_{};
};

}  // namespace rankwise::apsp
