// Neighbours by way of a checkpoint, in which a row has a query's neighbours and then their distances.
#pragma once

#include "src/core/checkpointer.hpp"
#include "src/knn/neighbours.hpp"

namespace rankwise::knn {

/// Batches that are saved are cut to about this.
inline constexpr double seconds_between_saves = 5;

/// Where lists stand in a checkpoint.
struct SavedLists {
  Range rows;
  int64_t k;

  int64_t row_bytes() const { return k * int64_t{sizeof(int64_t) + sizeof(double)}; }
  void write(Stream& stream, RowLog& log, const Found& found) const;
  /// Collective. Calls `take` as `find_neighbours` does, once the checkpoint has all.
  void replay(const SearchSetting& setting, Checkpointer& checkpoint, int64_t at_once,
              const std::function<void(Found)>& take) const;
};

/// Collective. As `find_neighbours`, but first adds those that `checkpoint` lacks to it.
void find_saved_neighbours(const SearchSetting& setting, const OpenQueries& queries, Checkpointer& checkpoint,
                           const std::function<void(Found)>& take);

}  // namespace rankwise::knn
