#include "src/apsp/plan.hpp"

#include <algorithm>

#include "kernels/apsp/closure.hpp"
#include "kernels/apsp/potentials.hpp"
#include "kernels/apsp/summary.hpp"
#include "src/apsp/weight_source.hpp"

namespace rankwise::apsp {
namespace {

// Batches stay small beside the matrix; beyond this size they move no faster.
constexpr int64_t blocks_per_batch = 10;
constexpr int64_t largest_batch = int64_t{128} << 20;

/// A taller panel spreads the loading and storing of a tile over more pivots, but takes longer to close.
int64_t fastest_panel_rows(int64_t vertices, int ranks, bool on_gpu) {
  if (!on_gpu) return 128;
  // A small matrix waits on launches, and as a single panel it needs the fewest.
  if (ranks == 1 && vertices <= 1280) return round_up(vertices, tile_size);
  return vertices < 6000 ? 128 : vertices < 8192 || vertices / ranks < 4096 ? 256 : 512;
}

int64_t most_rows(const DensePlan& plan) { return plan.padded_rows_of(0).size(); }

/// Potentials, those that a round has lowered, and a result for each row.
int64_t vector_bytes(const DensePlan& plan) {
  return plan.vertices * int64_t{sizeof(int64_t) + sizeof(VertexPotential)} +
         most_rows(plan) * int64_t{sizeof(RowSummary)};
}

}  // namespace

Range DensePlan::padded_rows_of(int rank) const {
  const Range rows = rows_of(rank);
  return {rows.begin, rows.begin + round_up(rows.size(), tile_size)};
}

int64_t DensePlan::block_bytes() const { return most_rows(*this) * columns() * type.bytes; }

int64_t DensePlan::receive_bytes() const { return ranks == 1 ? 0 : 2 * panel_rows * columns() * type.bytes; }

int64_t DensePlan::scratch_bytes() const {
  const bool single_panel = panel_rows >= vertices;
  return single_panel ? 0 : relax_scratch_bytes(type, most_rows(*this), panel_rows);
}

int64_t DensePlan::urgent_scratch_bytes() const {
  return std::max(close_scratch_bytes(type, panel_rows, columns()),
                  std::min(scratch_bytes(), relax_scratch_bytes(type, panel_rows, panel_rows)));
}

int64_t DensePlan::total_bytes() const {
  return block_bytes() + vector_bytes(*this) +
         std::max(batch_bytes, receive_bytes() + scratch_bytes() + urgent_scratch_bytes());
}

DensePlan plan_dense(const JobContext& context, int64_t vertices, ElementType type,
                     std::optional<int64_t> panel_rows) {
  const int64_t limit = std::ranges::min(context.world.all_gather(context.device.memory_left()));
  const int64_t smallest_batch = vertices * WeightSource::bytes_per_cell;
  DensePlan plan{vertices, context.world.size(), type, tile_size, smallest_batch};

  const auto size = static_cast<double>(vertices);
  const double matrix_bytes = size * size * static_cast<double>(type.bytes);
  const bool countable = matrix_bytes < 0x1p62;
  if (!countable || plan.total_bytes() > limit) {
    const double need = countable ? static_cast<double>(plan.total_bytes()) : matrix_bytes / plan.ranks;
    throw out_of_resources(
        "the matrix of {} vertices takes {} even in {}-bit distances; on {} that needs at least {} a rank "
        "({:.0f} bytes), "
        "but the limit is {}; use more ranks or more memory",
        vertices, readable_bytes(matrix_bytes), 8 * type.bytes, counted(plan.ranks, "rank"),
        readable_bytes(need), need, readable_bytes(limit));
  }

  plan.panel_rows =
      std::min(panel_rows.value_or(fastest_panel_rows(vertices, plan.ranks, context.device.is_gpu())),
               most_rows(plan));
  while (plan.total_bytes() > limit) plan.panel_rows -= tile_size;
  const int64_t room = limit - plan.block_bytes() - vector_bytes(plan);
  plan.batch_bytes =
      std::max(smallest_batch, std::min({plan.block_bytes() / blocks_per_batch, largest_batch, room}));
  return plan;
}

std::string describe(const JobContext& context, const DensePlan& plan) {
  std::string text = fmt::format("method: dense, on the {}, in {}-bit integers{}, panels of {} rows\n",
                                 context.device.is_gpu() ? "GPU" : "CPU", 8 * plan.type.bytes,
                                 plan.type.bytes < 8 ? " (wider if distances need it)" : "", plan.panel_rows);
  for (int rank = 0; rank < plan.ranks; ++rank) {
    const Range rows = plan.rows_of(rank);
    text += fmt::format("rank {}: {}\n", rank,
                        rows.empty() ? "no rows" : fmt::format("rows {}:{}", rows.begin, rows.end));
  }
  return text + fmt::format("memory per rank: {} of {}\n", readable_bytes(plan.total_bytes()),
                            readable_bytes(context.device.memory_limit()));
}

}  // namespace rankwise::apsp
