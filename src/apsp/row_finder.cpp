#include "src/apsp/row_finder.hpp"

#include "kernels/apsp/flood.hpp"
#include "kernels/apsp/summary.hpp"
#include "kernels/apsp/sweeps.hpp"
#include "src/apsp/dijkstra.hpp"
#include "src/apsp/elimination.hpp"
#include "src/apsp/sparse_plan.hpp"
#include "src/run/staging.hpp"

namespace rankwise::apsp {
namespace {

// Larger windows of rows are no faster.
constexpr int64_t ample_bytes_on_a_gpu = int64_t{8} << 30;
constexpr int64_t most_tiles_on_a_gpu = 1 << 14;
constexpr int64_t ample_flood_bytes_on_a_gpu = int64_t{32} << 20;
constexpr int64_t ample_bytes_for_a_thread = int64_t{2} << 20;

/// The same on all ranks.
struct Allowance {
  int64_t sources;
  int64_t room;
  int64_t threads;
  int64_t row_bytes;
};

class DijkstraFinder final : public RowFinder {
 public:
  DijkstraFinder(const Context& context, const SparseGraph& graph, Allowance allowed)
      : graph_(graph),
        threads_(context.stream().threads()),
        most_rows_(std::clamp<int64_t>(
            allowed.room / allowed.row_bytes, 1,
            std::min(allowed.sources,
                     allowed.threads * ceil_div(ample_bytes_for_a_thread, allowed.row_bytes)))),
        rows_(context, graph.type(), most_rows_, graph.out.vertices()) {}

  int64_t most_rows() const override { return most_rows_; }

  Block find(std::span<const int32_t> on_host, Span<const int32_t> /*on_device*/) override {
    search_rows(graph_.out, on_host, rows_.on_host(std::ssize(on_host)), threads_);
    return rows_.to_device(std::ssize(on_host));
  }

 private:
  const SparseGraph& graph_;
  int threads_;
  int64_t most_rows_;
  Staging rows_;
};

/// How many sources go at once, in units that each take as much memory.
struct Window {
  int64_t unit_rows;
  int64_t unit_bytes;
  int64_t fixed_bytes;
  int64_t ample_units;

  int64_t units(Allowance allowed) const {
    return std::min(
        {ample_units, ceil_div(allowed.sources, unit_rows), (allowed.room - fixed_bytes) / unit_bytes});
  }
};

class DeviceFinder : public RowFinder {
 public:
  DeviceFinder(Device& device, const SparseGraph& graph, int64_t rows, int64_t scratch_bytes)
      : stream_(device.stream()),
        rows_(device, graph.type(), rows, graph.out.vertices()),
        scratch_(device, scratch_bytes),
        flag_(device, 1) {}

  int64_t most_rows() const final { return rows_.block().rows(); }

  Block find(std::span<const int32_t> /*on_host*/, Span<const int32_t> on_device) final {
    const Block rows = rows_.block().slice({0, on_device.size()});
    fill(stream_, on_device, rows, scratch_.span(), flag_.span());
    return rows;
  }

 private:
  virtual void fill(Stream& stream, Span<const int32_t> sources, const Block& rows, Bytes scratch,
                    Span<int32_t> flag) const = 0;

  Stream& stream_;
  BlockBuffer rows_;
  Buffer<std::byte> scratch_;
  Buffer<int32_t> flag_;
};

class FloodFinder final : public DeviceFinder {
 public:
  FloodFinder(Device& device, const SparseGraph& graph, int64_t rows)
      : DeviceFinder(device, graph, rows, flood_scratch_bytes(device.is_gpu(), graph.out.vertices(), rows)),
        into_(device, graph.out.reversed(), graph.type()),
        weight_(graph.out.weights.empty() ? 0 : graph.out.weights.front()) {}

  static Window window(bool on_gpu, const SparseGraph& graph, Allowance allowed) {
    const int64_t vertices = graph.out.vertices();
    const int64_t rows = std::min(flood_granule(on_gpu), allowed.sources);
    const int64_t bytes = rows * allowed.row_bytes + flood_scratch_bytes(on_gpu, vertices, rows);
    const int64_t ample_on_gpu =
        std::min(std::max<int64_t>(8, 8 * ample_flood_bytes_on_a_gpu / (rows * vertices)),
                 ceil_div(ample_bytes_on_a_gpu, bytes));
    return {rows, bytes,
            DeviceLists::bytes(vertices, graph.out.edges(), graph.type()) + int64_t{sizeof(int32_t)},
            on_gpu ? ample_on_gpu : ceil_div(allowed.threads, 4)};
  }

 private:
  void fill(Stream& stream, Span<const int32_t> sources, const Block& rows, Bytes scratch,
            Span<int32_t> flag) const override {
    flood_rows(stream, into_.view(), weight_, sources, rows, scratch, flag);
  }

  DeviceLists into_;
  int64_t weight_;
};

class SweepFinder final : public DeviceFinder {
 public:
  SweepFinder(Device& device, const SparseGraph& graph, const Hierarchy& hierarchy, int64_t rows,
              int64_t tiles_under_way)
      : DeviceFinder(device, graph, rows,
                     tiles_under_way * sweep_scratch_bytes(device.is_gpu(), hierarchy.core.end)),
        levels_(hierarchy.levels),
        core_(hierarchy.core),
        places_(device, hierarchy.places),
        up_(device, hierarchy.up, graph.type()),
        down_(device, hierarchy.down, graph.type()) {}

  static Window window(bool on_gpu, const SparseGraph& graph, const Hierarchy& hierarchy, Allowance allowed) {
    const int64_t vertices = graph.out.vertices();
    const int64_t rows = std::min(tile_bytes(on_gpu) / graph.type().bytes, allowed.sources);
    const int64_t bytes = rows * allowed.row_bytes + sweep_scratch_bytes(on_gpu, vertices);
    return {rows, bytes,
            (vertices + 1) * int64_t{sizeof(int32_t)} +
                DeviceLists::bytes(vertices, hierarchy.up.edges(), graph.type()) +
                DeviceLists::bytes(vertices, hierarchy.down.edges(), graph.type()),
            on_gpu ? std::min(ceil_div(ample_bytes_on_a_gpu, bytes), most_tiles_on_a_gpu)
                   : allowed.threads * ceil_div(ample_bytes_for_a_thread, bytes)};
  }

 private:
  void fill(Stream& stream, Span<const int32_t> sources, const Block& rows, Bytes scratch,
            Span<int32_t> flag) const override {
    sweep_rows(stream, {places_.span(), levels_, core_, up_.view(), down_.view()}, sources, rows, scratch,
               flag);
  }

  std::vector<Range> levels_;
  Range core_;
  Buffer<int32_t> places_;
  DeviceLists up_;
  DeviceLists down_;
};

/// The most edges on a shortest path from a few vertices.
int64_t sampled_depth(const EdgeLists& out) {
  constexpr int64_t samples = 4;
  std::vector<int32_t> hops(out.vertices());
  int64_t deepest = 0;
  for (const Range some : Range{0, out.vertices()}.pieces(ceil_div(out.vertices(), samples))) {
    std::ranges::fill(hops, -1);
    std::vector<int32_t> queue{static_cast<int32_t>(some.begin)};
    hops[some.begin] = 0;
    for (size_t head = 0; head < queue.size(); ++head) {
      for (int64_t edge = out.starts[queue[head]]; edge < out.starts[queue[head] + 1]; ++edge) {
        if (hops[out.targets[edge]] >= 0) continue;
        hops[out.targets[edge]] = hops[queue[head]] + 1;
        queue.push_back(out.targets[edge]);
      }
    }
    deepest = std::max<int64_t>(deepest, hops[queue.back()]);
  }
  return deepest;
}

}  // namespace

Search choose_search(const SparseGraph& graph, int64_t sources) {
  if (sources <= SparseSize::few_sources) return Search::dijkstra;
  // A graph that is deeper than a mesh in three dimensions has small separators.
  const bool is_uniform =
      std::ranges::adjacent_find(graph.out.weights, std::not_equal_to()) == graph.out.weights.end();
  return is_uniform && static_cast<double>(sampled_depth(graph.out)) <= 4 * std::cbrt(graph.out.vertices())
             ? Search::flood
             : Search::sweeps;
}

std::unique_ptr<RowFinder> make_row_finder(const Context& context, const SparseGraph& graph, Search search,
                                           int64_t sources, int64_t room) {
  Device& device = context.device;
  const Allowance allowed{sources, room,
                          std::ranges::min(context.world.all_gather(context.stream().threads())),
                          graph.out.vertices() * graph.type().bytes + int64_t{sizeof(RowSummary)}};
  const auto fits = [&](const Window& window) {
    if (window.units(allowed) > 0) return true;
    context.console.notice(
        fmt::format("sources are searched one by one, which is slow; many at once need {} more",
                    readable_bytes(window.fixed_bytes + window.unit_bytes - room)));
    return false;
  };
  if (search == Search::flood) {
    const Window window = FloodFinder::window(device.is_gpu(), graph, allowed);
    if (fits(window))
      return std::make_unique<FloodFinder>(device, graph, window.units(allowed) * window.unit_rows);
  } else if (search == Search::sweeps) {
    // A thread's step in elimination takes as long as so many sources take to cross an edge.
    const double sources_per_step = device.is_gpu() ? 2000.0 / static_cast<double>(allowed.threads) : 12;
    const Hierarchy hierarchy =
        eliminate(graph, static_cast<double>(sources) / sources_per_step, context.stream().threads());
    const Window window = SweepFinder::window(device.is_gpu(), graph, hierarchy, allowed);
    if (const int64_t tiles = window.units(allowed); fits(window)) {
      return std::make_unique<SweepFinder>(device, graph, hierarchy, tiles * window.unit_rows,
                                           device.is_gpu() ? tiles : std::min(tiles, allowed.threads));
    }
  }
  return std::make_unique<DijkstraFinder>(context, graph, allowed);
}

}  // namespace rankwise::apsp
