#include "src/apsp/row_finder.hpp"

#include "kernels/apsp/multi_source_bfs.hpp"
#include "kernels/apsp/summary.hpp"
#include "kernels/apsp/sweeps.hpp"
#include "src/apsp/dijkstra.hpp"
#include "src/apsp/elimination.hpp"
#include "src/apsp/sparse_plan.hpp"

namespace rankwise::apsp {
namespace {

// Larger windows of rows are no faster.
constexpr int64_t ample_bytes_on_a_gpu = int64_t{8} << 30;
constexpr int64_t most_tiles_on_a_gpu = 1 << 14;
constexpr int64_t ample_bfs_bytes_on_a_gpu = int64_t{32} << 20;
constexpr int64_t ample_bytes_for_a_thread = int64_t{2} << 20;

/// So many sources cross an edge in the time that the host's threads need for a step of a search.
double sources_per_step(bool on_gpu, int64_t threads) {
  return on_gpu ? 2000 / static_cast<double>(threads) : 12;
}

/// The same on all ranks.
struct Allowance {
  int64_t sources;
  int64_t room;
  int64_t threads;
  int64_t row_bytes;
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

/// How often all sources can cross some edges at once, in a few times what Dijkstra's search would take.
int32_t affordable_passes(const JobContext& context, const SparseGraph& graph, int64_t edges,
                          double sources_at_once) {
  constexpr double steps_for_a_vertex = 60;
  const double steps = 4 * (static_cast<double>(graph.out.edges()) +
                            steps_for_a_vertex * static_cast<double>(graph.out.vertices()));
  const double passes = steps * sources_at_once *
                        sources_per_step(context.device.is_gpu(), context.stream().threads()) /
                        static_cast<double>(edges + 1);
  return static_cast<int32_t>(std::min(passes, 1e9));
}

class BfsFinder final : public RowFinder {
 public:
  BfsFinder(const JobContext& context, const SparseGraph& graph, int64_t rows)
      : RowFinder(context, graph, rows),
        scratch_(context.device, bfs_scratch_bytes(context.device.is_gpu(), graph.out.vertices(), rows)),
        flag_(context.device, 1),
        into_(context.device, graph.out.reversed(), graph.type()),
        weight_(graph.out.weights.empty() ? 0 : graph.out.weights.front()),
        // A word has 32 sources, and a vertex costs as much as many edges.
        most_levels_(affordable_passes(context, graph, graph.out.edges() + 100 * graph.out.vertices(), 32)) {}

  static Window window(bool on_gpu, const SparseGraph& graph, Allowance allowed) {
    const int64_t vertices = graph.out.vertices();
    const int64_t rows = std::min(bfs_granule(on_gpu), allowed.sources);
    const int64_t bytes = rows * allowed.row_bytes + bfs_scratch_bytes(on_gpu, vertices, rows);
    const int64_t ample_on_gpu =
        std::min(std::max<int64_t>(8, 8 * ample_bfs_bytes_on_a_gpu / (rows * vertices)),
                 ceil_div(ample_bytes_on_a_gpu, bytes));
    return {rows, bytes,
            DeviceLists::bytes(vertices, graph.out.edges(), graph.type()) + int64_t{sizeof(int32_t)},
            on_gpu ? ample_on_gpu : ceil_div(allowed.threads, 4)};
  }

 private:
  bool fill_at_once(Stream& stream, Span<const int32_t> sources, const Block& rows) const override {
    return multi_source_bfs(stream, into_.view(), weight_, most_levels_, sources, rows, scratch_.span(),
                            flag_.span());
  }

  Buffer<std::byte> scratch_;
  Buffer<int32_t> flag_;
  DeviceLists into_;
  int64_t weight_;
  int64_t most_levels_;
};

class SweepFinder final : public RowFinder {
 public:
  SweepFinder(const JobContext& context, const SparseGraph& graph, Hierarchy hierarchy, int64_t rows,
              int64_t tiles_under_way)
      : RowFinder(context, graph, rows),
        scratch_(context.device,
                 tiles_under_way * sweep_scratch_bytes(context.device.is_gpu(), hierarchy.core.end)),
        flag_(context.device, 1),
        hierarchy_(std::move(hierarchy)),
        most_rounds_(affordable_passes(context, graph, edges_in_core(context.stream()), 1)) {}

  /// For a hierarchy of so many edges.
  static Window window(bool on_gpu, const SparseGraph& graph, int64_t edges, Allowance allowed) {
    const int64_t vertices = graph.out.vertices();
    const int64_t rows = std::min(tile_bytes(on_gpu) / graph.type().bytes, allowed.sources);
    const int64_t bytes = rows * allowed.row_bytes + sweep_scratch_bytes(on_gpu, vertices);
    return {rows, bytes, Hierarchy::bytes(vertices, edges, graph.type()) + int64_t{sizeof(int32_t)},
            on_gpu ? std::min(ceil_div(ample_bytes_on_a_gpu, bytes), most_tiles_on_a_gpu)
                   : allowed.threads * ceil_div(ample_bytes_for_a_thread, bytes)};
  }

 private:
  bool fill_at_once(Stream& stream, Span<const int32_t> sources, const Block& rows) const override {
    const auto& [places, levels, core, up, down] = hierarchy_;
    return sweep_rows(stream, {places.span(), levels, core, up.view(), down.view(), most_rounds_}, sources,
                      rows, scratch_.span(), flag_.span());
  }

  int64_t edges_in_core(Stream& stream) const {
    const Span<int64_t> start = hierarchy_.down.starts().slice(Range{0, 1}.shifted(hierarchy_.core.begin));
    return hierarchy_.down.edges() - stream.download(start).front();
  }

  Buffer<std::byte> scratch_;
  Buffer<int32_t> flag_;
  Hierarchy hierarchy_;
  int32_t most_rounds_;
};

}  // namespace

RowFinder::RowFinder(const JobContext& context, const SparseGraph& graph, int64_t rows)
    : context_(context), graph_(graph), rows_(context.device, graph.type(), rows, graph.out.vertices()) {}

Block RowFinder::find(std::span<const int32_t> on_host, Span<const int32_t> on_device) {
  Stream& stream = context_.stream();
  const Block rows = rows_.block().slice({0, on_device.size()});
  goes_one_by_one_ = goes_one_by_one_ || !fill_at_once(stream, on_device, rows);
  if (!goes_one_by_one_) return rows;
  for (const Range some : Range{0, rows.rows()}.pieces(int64_t{8} * stream.threads())) {
    const Block part = rows.slice(some);
    std::vector<std::byte> twin(stream.on_gpu() ? part.bytes().size() : 0);
    search_rows(graph_.out, on_host.subspan(some.begin, some.size()),
                stream.on_gpu()
                    ? Block({twin.data(), std::ssize(twin)}, part.type(), part.rows(), part.columns())
                    : part,
                stream.threads());
    if (stream.on_gpu()) stream.upload(part.bytes(), twin.data());
  }
  return rows;
}

Search choose_search(const SparseGraph& graph, int64_t sources) {
  SparseSize size{graph.out.vertices(), graph.out.edges(), sources};
  if (size.has_few_sources(1)) return Search::dijkstra;
  size.is_uniform =
      std::ranges::adjacent_find(graph.out.weights, std::not_equal_to()) == graph.out.weights.end();
  if (size.is_uniform) size.depth = graph.out.depth();
  return size.suits_bfs() ? Search::bfs : Search::sweeps;
}

std::unique_ptr<RowFinder> make_row_finder(const JobContext& context, const SparseGraph& graph, Search search,
                                           int64_t sources, int64_t room) {
  Device& device = context.device;
  room = std::ranges::min(context.world.all_gather(room));
  const Allowance allowed{sources, room,
                          std::ranges::min(context.world.all_gather(context.stream().threads())),
                          graph.out.vertices() * graph.type().bytes + int64_t{sizeof(RowSummary)}};
  const auto fits = [&](const Window& window) {
    if (window.units(allowed) > 0) return true;
    context.logger.notice(
        fmt::format("sources are searched one by one, which is slow; many at once need {} more",
                    readable_bytes(window.fixed_bytes + window.unit_bytes - room)));
    return false;
  };
  if (search == Search::bfs) {
    const Window window = BfsFinder::window(device.is_gpu(), graph, allowed);
    if (fits(window))
      return std::make_unique<BfsFinder>(context, graph, window.units(allowed) * window.unit_rows);
  } else if (search == Search::sweeps &&
             fits(SweepFinder::window(device.is_gpu(), graph, graph.out.edges(), allowed))) {
    Hierarchy hierarchy = eliminate(context, graph, sources, room);
    const Window window =
        SweepFinder::window(device.is_gpu(), graph, hierarchy.up.edges() + hierarchy.down.edges(), allowed);
    if (const int64_t tiles = window.units(allowed); fits(window)) {
      return std::make_unique<SweepFinder>(context, graph, std::move(hierarchy), tiles * window.unit_rows,
                                           device.is_gpu() ? tiles : std::min(tiles, allowed.threads));
    }
  }
  const Window window{1, allowed.row_bytes, 0,
                      allowed.threads * ceil_div(ample_bytes_for_a_thread, allowed.row_bytes)};
  return std::make_unique<RowFinder>(context, graph, std::max<int64_t>(1, window.units(allowed)));
}

}  // namespace rankwise::apsp
