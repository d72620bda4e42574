#include "src/apsp/sparse_plan.hpp"

#include "kernels/apsp/summary.hpp"
#include "src/apsp/plan.hpp"

namespace rankwise::apsp {
namespace {

/// In seconds, from the crossovers in docs/performance.md.
struct Costs {
  double dense_step;
  double swept_edge;  ///< For one source, over all rounds in the core.
  double cell;
};
constexpr Costs of_a_core{1 / 8e10, 2.3e-9, 5e-9};
constexpr Costs of_a_gpu{1 / 1.7e13, 1e-11, 2e-11};
constexpr double seconds_per_searched_edge = 3e-8;
constexpr double bfs_edges_per_swept_edge = 50;
// Those costs hold for a shallow graph, and for one that elimination makes so.
constexpr double usual_depth = 8;
constexpr int64_t highest_degree_to_eliminate = 12;

/// On the host, and then on the device.
std::pair<double, double> sparse_seconds(const SparseSize& size, int ranks, Costs costs) {
  const auto [vertices, edges, own] =
      std::array{static_cast<double>(size.vertices), static_cast<double>(size.edges),
                 static_cast<double>(ceil_div(size.sources, ranks))};
  const double search = (vertices + edges) * seconds_per_searched_edge;
  if (size.has_few_sources(ranks)) return {search * (own + 4), 0};
  const bool stays_deep = size.suits_bfs() || size.edges > highest_degree_to_eliminate * size.vertices;
  const double rounds = stays_deep ? std::max(1.0, static_cast<double>(size.depth) / usual_depth) : 1;
  const double edge = costs.swept_edge * rounds / (size.suits_bfs() ? bfs_edges_per_swept_edge : 1);
  return {search * (size.suits_bfs() ? 4 : 16), own * (edges * edge + vertices * costs.cell)};
}

}  // namespace

int64_t SparseSize::deepest_for_bfs() const { return static_cast<int64_t>(4 * std::cbrt(vertices)); }

double SparseSize::core_seconds() const {
  const auto [on_host, on_device] = sparse_seconds(*this, 1, of_a_core);
  return has_few_sources(1) ? 0 : on_host + on_device;
}

bool SparseSize::beats_dense(const JobContext& context) const {
  const int ranks = context.world.size();
  const int threads = std::ranges::min(context.world.all_gather(context.stream().threads()));
  const bool on_gpu = context.device.is_gpu();
  const Costs costs = on_gpu ? of_a_gpu : of_a_core;
  const int64_t memory = context.device.memory_limit();
  const auto size = static_cast<double>(vertices);
  const double own_cells = size * size / ranks;
  // Where neither fits, the refusal should state the smaller need.
  if (const int64_t least = least_bytes(type_of<uint32_t>); least > memory)
    return static_cast<double>(least) < 2 * own_cells;
  if (8 * own_cells > 0.8 * static_cast<double>(memory) && edges <= most_edges_of_a_sparse_graph())
    return true;

  const auto [on_host, on_device] = sparse_seconds(*this, ranks, costs);
  const double workers = on_gpu ? 1 : threads;
  return on_host / std::min(threads, 4) + on_device / workers <
         size * size * size * costs.dense_step / (ranks * workers);
}

int64_t SparseSize::least_bytes(ElementType type) const {
  return DeviceLists::bytes(vertices, edges, type) + int64_t{sizeof(RowSummary)} * 2 +
         sources * int64_t{sizeof(int32_t)} +
         vertices * (int64_t{sizeof(int64_t)} + type.bytes + bytes_per_written_cell);
}

void SparseSize::require_memory(const JobContext& context, ElementType type) const {
  if (least_bytes(type) <= context.device.memory_limit()) return;
  throw out_of_resources("a graph of {} vertices and {} needs at least {} on every rank, but the limit is {}",
                         vertices, counted(edges, "edge"), readable_bytes(least_bytes(type)),
                         readable_bytes(context.device.memory_limit())) |
      more_memory();
}

std::string SparseSize::describe(const JobContext& context) const {
  const int ranks = context.world.size();
  return fmt::format(
      "method: sparse, {}\na rank has the {} and up to {}\nmemory per rank: at least {} of {}\n",
      has_few_sources(ranks)    ? "by Dijkstra's search on the CPU"
      : context.device.is_gpu() ? "many sources at once on the GPU"
                                : "many sources at once on the CPU",
      counted(edges, "edge"), counted(ceil_div(sources, ranks), "source"),
      readable_bytes(least_bytes(type_of<uint32_t>)), readable_bytes(context.device.memory_limit()));
}

}  // namespace rankwise::apsp
