#include "src/core/slab_plan.hpp"

#include "comm/partition.hpp"

namespace rankwise {
namespace {

// A slab fills the GPU, or is small enough on the CPU that its pages are soon used again.
constexpr int64_t gpu_slab_bytes = int64_t{256} << 20;
constexpr int64_t cpu_slab_bytes = int64_t{32} << 20;
// Of each row of a slab.
constexpr int64_t good_run_bytes = 16 << 10;
constexpr int64_t sliver_bytes = 2 << 10;
// Below this one rank is done with a column before several have agreed on it.
constexpr int64_t fewest_rows_for_idle_ranks = 1 << 20;

/// The columns that give runs of `run_bytes` in the file, and that span a chunk.
int64_t columns_for_runs_of(int64_t run_bytes, const AxisLayout& array, int64_t element_bytes) {
  int64_t columns = std::min(strides_of(array.shape)[array.axis], run_bytes / element_bytes);
  if (array.chunk_shape.empty()) return columns;
  const Shape sizes = array.other_axes();
  const Shape chunk_shape = without_axis(array.chunk_shape, array.axis);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (chunk_shape[axis] > 1)
      return std::max(columns, std::min(chunk_shape[axis], sizes[axis]) * strides_of(sizes)[axis]);
  }
  return columns;
}

std::vector<Box> slabs_of(const AxisLayout& array, int64_t most_columns) {
  return split(whole(array.other_axes()), most_columns,
               array.chunk_shape.empty() ? Shape() : without_axis(array.chunk_shape, array.axis));
}

int64_t widest_of(const std::vector<Box>& slabs) {
  int64_t widest = 0;
  for (const Box& slab : slabs) widest = std::max(widest, volume(slab));
  return widest;
}

int64_t most_whole_columns(const JobContext& context, const AxisLayout& array, Needs needs) {
  return std::min(needs.columns_within(context.device.memory_limit()),
                  ceil_div(array.columns(), context.world.size()));
}

}  // namespace

Range AxisLayout::own_rows(const World& world) const {
  return shards.empty() ? Partition(rows(), world.size()).share(world.rank()) : shards[world.rank()];
}

int64_t AxisLayout::most_rows(const World& world) const {
  return shards.empty() ? ceil_div(rows(), world.size()) : std::ranges::max(shards, {}, &Range::size).size();
}

Columns AxisLayout::in_memory(std::byte* address, const KeyFormat& format, const Box& slab,
                              int64_t row_count) const {
  const int64_t inner = volume(Box(slab.begin() + axis, slab.end()));
  return {address, format, volume(slab) / inner, row_count, inner};
}

std::vector<Box> SlabPlan::boxes(const AxisLayout& array) const {
  std::vector<Box> all(slabs.size());
  std::ranges::transform(slabs, all.begin(), [&](const Box& slab) { return array.box(slab, rows); });
  return all;
}

std::string SlabPlan::describe(const AxisLayout& array) const {
  const std::string size =
      fmt::format("{} of {}", counted(array.columns(), "column"), counted(array.rows(), "row"));
  const std::string slab_count =
      fmt::format("{} of up to {}", counted(std::ssize(slabs), "slab"), counted(widest, "column"));
  if (!is_spread) return fmt::format("{}; a rank takes whole columns, in {}\n", size, slab_count);
  return fmt::format(
      "{}; a rank takes {} of each, in {}{}\n", size, counted(rows.size(), "row"), slab_count,
      batches.size() > 1 ? fmt::format(", read in {} parts for each pass", batches.size()) : "");
}

std::optional<SlabPlan> plan_by_columns(const JobContext& context, const AxisLayout& array,
                                        int64_t element_bytes, Needs needs) {
  const int64_t most = most_whole_columns(context, array, needs);
  if (most < 1) return std::nullopt;
  const int64_t slab_bytes = context.device.is_gpu() ? gpu_slab_bytes : cpu_slab_bytes;
  const bool is_widest =
      (array.is_on_device && most == array.columns()) || (needs.writes_many_rows && context.device.is_gpu());
  const int64_t preferred =
      is_widest ? most
                : std::max({slab_bytes / needs.per_column, int64_t{context.stream().threads()},
                            columns_for_runs_of(good_run_bytes, array, element_bytes)});
  // Ranks may have different numbers of threads, and must cut alike.
  const std::vector<Box> all =
      slabs_of(array, std::min(most, std::ranges::max(context.world.all_gather(preferred))));
  const Range own = Partition(std::ssize(all), context.world.size()).share(context.world.rank());
  const std::vector<Box> slabs(all.begin() + own.begin, all.begin() + own.end);
  const Range rows{0, array.rows()};
  const int64_t widest = widest_of(slabs);
  return SlabPlan{false, slabs,  widest,
                  rows,  {rows}, context.device.memory_limit() - needs.fixed - widest * needs.per_column};
}

SlabPlan plan_by_rows(const JobContext& context, const AxisLayout& array, int64_t most_columns,
                      int64_t most_rows) {
  const std::vector<Box> slabs = slabs_of(array, most_columns);
  const Range rows = array.own_rows(context.world);
  SlabPlan plan{true, slabs, widest_of(slabs), rows, {}};
  const Shape chunk_shape = array.chunk_shape.empty() ? Shape() : Shape{array.chunk_shape[array.axis]};
  for (const Box& batch : split({rows}, most_rows, chunk_shape)) plan.batches.push_back(batch.front());
  if (rows.empty()) plan.batches.push_back(rows);
  return plan;
}

bool is_better_spread(const JobContext& context, const AxisLayout& array, int64_t element_bytes, Needs needs,
                      int64_t long_rows) {
  const int64_t most = most_whole_columns(context, array, needs);
  return most < 1 || (array.columns() < context.world.size() && array.rows() >= fewest_rows_for_idle_ranks) ||
         (array.rows() >= long_rows && most < columns_for_runs_of(sliver_bytes, array, element_bytes));
}

}  // namespace rankwise
