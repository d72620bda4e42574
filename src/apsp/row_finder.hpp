// The ways in which the sparse method finds rows of distances, and the choice among them.
#pragma once

#include <span>

#include "src/apsp/sparse_graph.hpp"

namespace rankwise::apsp {

enum class Search { dijkstra, bfs, sweeps };

/// For a rank's number of sources.
Search choose_search(const SparseGraph& graph, int64_t sources);

class RowFinder {
 public:
  /// This one searches by Dijkstra's method alone.
  RowFinder(const JobContext& context, const SparseGraph& graph, int64_t rows);
  RowFinder(const RowFinder&) = delete;
  RowFinder& operator=(const RowFinder&) = delete;
  virtual ~RowFinder() = default;

  /// The same on all ranks.
  int64_t most_rows() const { return rows_.block().rows(); }

  /// The sources are given in host and in device memory. The rows stay on the device until the next call.
  Block find(std::span<const int32_t> on_host, Span<const int32_t> on_device);

 private:
  /// Returns false if the graph proves so deep that Dijkstra's search is faster, which then takes over.
  virtual bool fill_at_once(Stream& /*stream*/, Span<const int32_t> /*sources*/,
                            const Block& /*rows*/) const {
    return false;
  }

  JobContext context_;
  const SparseGraph& graph_;
  BlockBuffer rows_;
  bool goes_one_by_one_ = false;
};

/// Collective. Takes at most `room` bytes, with a summary for each row. Where that is too little for
/// `search`, it says so and takes Dijkstra's, for which one row must fit. `graph` must outlive it.
std::unique_ptr<RowFinder> make_row_finder(const JobContext& context, const SparseGraph& graph, Search search,
                                           int64_t sources, int64_t room);

}  // namespace rankwise::apsp
