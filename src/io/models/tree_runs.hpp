// In a model's file the trees follow one another in each dataset. They pass through memory a run at a time.
#pragma once

#include <numeric>

#include "kernels/runtime/element_type.hpp"
#include "kernels/runtime/range.hpp"

namespace rankwise::io {

using ModelNumbers = TypeSet<int8_t, int16_t, int32_t, int64_t, double>;

/// Where the nodes or the outcomes of each tree lie.
class TreeRuns {
 public:
  explicit TreeRuns(const std::vector<int64_t>& sizes) {
    std::partial_sum(sizes.begin(), sizes.end(), std::back_inserter(starts_));
  }

  int64_t size() const { return starts_.back(); }
  Range cells_of(Range trees) const { return {starts_[trees.begin], starts_[trees.end]}; }
  Range cells_of(int64_t tree) const { return cells_of({tree, tree + 1}); }

  /// Of trees: enough for so many threads, unless they are large.
  std::vector<Range> runs(int threads) const {
    constexpr int64_t ample_cells = 1 << 20;
    constexpr int64_t most_cells = 1 << 23;
    std::vector<Range> all{{0, 1}};
    for (int64_t tree = 1; tree + 1 < std::ssize(starts_); ++tree) {
      if (cells_of(all.back()).size() > (all.back().size() < threads ? most_cells : ample_cells))
        all.push_back({tree, tree});
      ++all.back().end;
    }
    return all;
  }

 private:
  std::vector<int64_t> starts_{0};
};

}  // namespace rankwise::io
