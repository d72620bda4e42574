// The lists of one search, kept so that several k can be tried on them.
#pragma once

#include "rankwise/neighbors.hpp"
#include "src/cli/knn_predictions.hpp"
#include "src/core/base/spill_log.hpp"

namespace rankwise::cli {

/// They wait in host memory, and past the team's limit in scratch files.
class KeptLists final : public Sink {
 public:
  KeptLists(const io::ReadTeam& team, int64_t length, bool needs_order);

  void write(const std::string& dataset, Indices start, Indices count, const void* values) override;
  void end_round() override { rounds_.emplace_back(); }
  bool needs_order() const override { return needs_order_; }

  /// Collective. Scores each of `ks`, which ascend, and returns the best. `blank` has counted nothing.
  int64_t choose_k(const NeighborIndex& index, SearchOptions options, const std::vector<int64_t>& ks,
                   const Score& blank, const Logger& logger, Json& result) const;
  /// Collective. Gives `sink` what a search with these options would.
  void replay(const NeighborIndex& index, const SearchOptions& options, Sink& sink) const;

 private:
  struct Piece {
    Range queries;
    std::span<const int64_t> neighbors;
    std::span<const double> distances = {};
  };

  SpillLog log_;
  int threads_;
  int64_t length_;
  bool needs_order_;
  std::vector<std::vector<Piece>> rounds_{1};  ///< The last has not ended.
};

}  // namespace rankwise::cli
