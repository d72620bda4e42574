// Leads rows through trees. Each rank has all trees and a share of the rows.
#pragma once

#include "kernels/tree/votes.hpp"
#include "src/core/base/array.hpp"
#include "src/tree/tree_pack.hpp"

namespace rankwise::tree {

/// Which rows are predicted, and by which trees.
struct Electorate {
  int64_t fold = 0;
  int64_t folds = 1;
  /// Only the trees whose bootstrap lacks the row.
  std::optional<std::pair<RowWeights, TreeSeeds>> out_of_bag = {};
};

class Predictor {
 public:
  /// `rows` has the trees' columns. What the `packs` refer to must outlive it. Refuses if one of them does
  /// not fit the device.
  Predictor(const JobContext& context, const TreeKind& kind, std::vector<PackView> packs, Array& rows,
            const PredictOptions& options, const Electorate& electorate = {});

  static double core_seconds(int64_t rows, const std::vector<PackView>& packs);
  std::string describe_plan() const;

  /// Calls `take(rows, votes)` in order for this rank's rows, with their votes counted.
  void run(const std::function<void(Range, const Votes&)>& take) const;

 private:
  /// Some packs in the device's memory.
  struct Stage {
    Buffer<std::byte> copies;
    Buffer<TreeView> trees;
    std::vector<Range> groups;  ///< Of the trees, which share the cache.
  };

  /// Of what has to be copied to the device for it.
  int64_t bytes_of(const PackView& pack) const;
  Stage load(Range some_packs) const;

  JobContext context_;
  const TreeKind& kind_;
  std::vector<PackView> packs_;
  Array& rows_;
  bool wants_ends_;
  Electorate electorate_;
  int64_t trees_ = 0;
  int64_t sums_of_a_row_ = 0;
  std::vector<Range> stages_;  ///< Of the packs. With more than one, each is loaded for every batch of rows.
  int64_t rows_at_once_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace rankwise::tree
