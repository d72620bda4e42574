// Sorts each column of an array on its own.
#pragma once

#include <functional>

#include "kernels/primitives/sort.hpp"
#include "kernels/runtime/buffer.hpp"
#include "rankwise/options.hpp"
#include "src/core/device_stager.hpp"
#include "src/core/slab_plan.hpp"

namespace rankwise::percentile {

/// Holds the memory in which slab after slab is sorted.
class Sorter {
 public:
  /// Indices count from `first_index` at the array's first row. Without one, there are none.
  Sorter(const JobContext& context, const SlabPlan& plan, int64_t all_rows, ElementType key,
         std::optional<int64_t> first_index);

  /// Collective if the plan is spread; each rank then ends with the same rows as it brought.
  /// `to` is shaped as `from`, and may be it. So are `indices`, of int64.
  void sort(const Columns& from, std::byte* to, std::byte* indices) const;

 private:
  /// Trades the sorted keys of one column, with their indices, for those that belong in this rank's rows.
  void exchange(BlockPair& keys, BlockPair& indices) const;

  JobContext context_;
  bool is_spread_;
  Range rows_;
  int64_t all_rows_;
  std::optional<int64_t> first_index_;
  std::array<BlockBuffer, 2> keys_;
  std::array<BlockBuffer, 2> indices_;
  Buffer<std::byte> scratch_;
};

/// Collective. Refuses a column that does not fit the ranks together.
SlabPlan plan_sort(const JobContext& context, const AxisLayout& array, ElementType type, bool with_indices);

/// Collective. Writes the values as dataset 0, and the indices as dataset 1.
void sort_array(const JobContext& context, Array& array, const AxisLayout& along, const SlabPlan& plan,
                const SortOptions& options, const BoxSink& sink);

/// By the bytes of a value, and of its index.
constexpr double sort_core_seconds(double values, int64_t bytes) {
  return 7e-9 * values * static_cast<double>(bytes);
}

}  // namespace rankwise::percentile
