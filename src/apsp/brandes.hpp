// What the shortest paths from some sources add to the centralities, by Brandes's method on a CPU thread.
#pragma once

#include <span>

#include "rankwise/centrality.hpp"
#include "src/apsp/binned_sum.hpp"
#include "src/apsp/sparse_graph.hpp"

namespace rankwise::apsp {

/// Over all other sources, a vertex has one of each, with lengths in steps. After those of all vertices, each
/// edge may have one for the paths through it.
enum Tally { reaching_tally, length_tally, inverse_tally, through_tally, tallies_per_vertex };

/// In the order of the edges out of each vertex, and of those into it.
template <class Length>
struct EdgeLengths {
  std::vector<Length> out;
  std::vector<Length> in;
};

struct CentralityTask {
  const CentralityOptions& options;
  EdgeLists out;  ///< The weights of both are not used.
  EdgeLists in;
  std::variant<EdgeLengths<int64_t>, EdgeLengths<int128>> lengths;
  bool has_equal_lengths;

  /// `steps` are those of the edges that are no loops.
  CentralityTask(const CentralityOptions& wanted, const EdgeList& list, int64_t vertices,
                 const std::vector<int128>& steps);

  bool counts_paths() const { return options.betweenness || options.edges; }
  int64_t first_edge_tally() const { return out.vertices() * tallies_per_vertex; }
  int64_t tallies() const { return first_edge_tally() + (options.edges ? out.edges() : 0); }
};

class SourceSearch {
 public:
  explicit SourceSearch(const CentralityTask& task);

  /// Adds to its own tallies, in float64 and so in the order of the calls.
  void add(int32_t source);
  /// Adds those to `sums`, and starts them again.
  void hand_over(std::span<BinnedSum> sums);

 private:
  template <class Length>
  void add(int32_t source, const EdgeLengths<Length>& lengths);
  template <class Length>
  void search_by_levels(const EdgeLengths<Length>& lengths, Length* distances);
  template <class Length>
  void search_by_lengths(const EdgeLengths<Length>& lengths, Length* distances);
  /// Returns false, having added nothing, if there are too many paths for a `Count`.
  template <class Length, class Count>
  bool share_out(const EdgeLengths<Length>& lengths, const Length* distances, std::vector<Count>& counts);

  const CentralityTask& task_;
  std::variant<std::vector<int64_t>, std::vector<int128>> distances_;
  std::vector<int32_t> reached_;  ///< In the order of their distances.
  std::vector<double> counts_;
  std::vector<double> tallies_;
  std::vector<int32_t> touched_;  ///< Since they were handed over.
  std::vector<uint8_t> is_touched_;
};

}  // namespace rankwise::apsp
