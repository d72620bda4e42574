// Which rank holds which rows.
#pragma once

#include "kernels/runtime/range.hpp"

namespace rankwise {

/// Consecutive shares of `count` items, as even as whole `granule`s allow. Lower ranks get the larger shares,
/// the last share ends at `count`, and ranks past the last granule get empty ones.
class Partition {
 public:
  Partition(int64_t count, int ranks, int64_t granule = 1)
      : count_(count),
        granule_(granule),
        each_(ceil_div(count, granule) / ranks),
        with_one_more_(ceil_div(count, granule) % ranks) {}

  Range share(int rank) const { return {start_of(rank), start_of(rank + 1)}; }

  int owner(int64_t item) const {
    const int64_t index = item / granule_;
    const bool in_larger_share = index < with_one_more_ * (each_ + 1);
    return static_cast<int>(in_larger_share ? index / (each_ + 1) : (index - with_one_more_) / each_);
  }

 private:
  int64_t start_of(int64_t rank) const {
    return std::min(count_, granule_ * (rank * each_ + std::min(rank, with_one_more_)));
  }

  int64_t count_;
  int64_t granule_;
  int64_t each_;
  int64_t with_one_more_;
};

}  // namespace rankwise
