#include "src/apsp/elimination.hpp"

#include <numeric>

#include "comm/partition.hpp"
#include "kernels/apsp/detours.hpp"
#include "src/apsp/depth.hpp"
#include "src/core/row_exchange.hpp"

namespace rankwise::apsp {
namespace {

// A level of fewer than one in so many vertices is not worth its launches.
constexpr int64_t thinnest_level = 100;
// Trying a detour takes about as long as so many sources need to cross an edge.
constexpr double sources_per_detour = 12;
// The launches for a level take a GPU as long as so many links do.
constexpr int64_t links_for_launches = 50'000;
constexpr int64_t fewest_shared_links = 1 << 14;
constexpr int64_t most_links = std::numeric_limits<int32_t>::max();

std::vector<int32_t> numbers_below(int64_t end) {
  std::vector<int32_t> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<Link> links_of(const EdgeLists& out, const EdgeLists& into) {
  std::vector<Link> links;
  links.reserve(out.edges());
  for (int32_t vertex = 0; vertex < out.vertices(); ++vertex) {
    std::array next{out.starts[vertex], into.starts[vertex]};
    const auto other_of = [&](const EdgeLists& lists, int64_t edge) {
      return edge < lists.starts[vertex + 1] ? lists.targets[edge] : std::numeric_limits<int32_t>::max();
    };
    while (next[0] < out.starts[vertex + 1] || next[1] < into.starts[vertex + 1]) {
      Link& link = links.emplace_back(
          Link{vertex, std::min(other_of(out, next[0]), other_of(into, next[1])), no_edge, no_edge});
      if (other_of(out, next[0]) == link.other) link.out = out.weights[next[0]++];
      if (other_of(into, next[1]) == link.other) link.in = into.weights[next[1]++];
    }
  }
  return links;
}

/// Whether there is room to hold `held` links and to find `offers` more, and then to list them all for
/// sweeps.
bool fits(const SparseGraph& graph, int64_t room, int64_t held, int64_t offers) {
  constexpr int64_t link_bytes = sizeof(Link);
  constexpr int64_t bytes_per_vertex = 48;
  const int64_t for_a_level = held * (link_bytes + 4) + offers * (bytes_per_offer + 1);
  const int64_t for_the_lists =
      (held + offers) * std::max(2 * link_bytes, link_bytes + 9 + 2 * DeviceLists::edge_bytes(graph.type()));
  return held + offers <= most_links &&
         graph.out.vertices() * bytes_per_vertex + (1 << 17) + std::max(for_a_level, for_the_lists) <= room;
}

class Eliminator {
 public:
  Eliminator(const JobContext& context, const SparseGraph& graph, const std::vector<Link>& links)
      : context_(context),
        device_(context.device),
        graph_(graph),
        places_(device_, graph.out.vertices()),
        names_(device_, numbers_below(graph.out.vertices())) {
    take_links({device_, links});
  }

  /// Crossing the core costs about its edges times its depth. That is looked at only when the edges have
  /// grown.
  Hierarchy run(int64_t sources, int64_t room) && {
    const int64_t first_links = links();
    int64_t fewest_links = first_links;
    std::optional<int64_t> least_cost;
    while (vertices() > 0) {
      const ChosenLevel level = choose_level(device_, lists());
      // A level saves its share of every round, and costs about the mean degree for each link.
      const auto repays = [&](int64_t rounds) {
        return static_cast<double>(sources) * static_cast<double>(rounds * level.vertices) >=
               sources_per_detour *
                   static_cast<double>(links() + (device_.is_gpu() ? links_for_launches : 0));
      };
      if (level.vertices <= vertices() / thinnest_level ||
          !fits(graph_, room, links_set_aside_ + level.links + links(), level.offers) ||
          (!repays(2) && !repays(depth())))
        break;
      eliminate(level);

      fewest_links = std::min(fewest_links, links());
      if (4 * links() <= 5 * fewest_links) continue;
      if (!least_cost) least_cost = first_links * graph_.out.depth();
      const int64_t cost = links() * depth();
      if (cost > *least_cost) break;
      least_cost = cost;
      fewest_links = links();
    }
    return finish();
  }

 private:
  int64_t vertices() const { return names_.span().size(); }
  int64_t links() const { return links_.span().size(); }
  int64_t next_place() const { return levels_.empty() ? 0 : levels_.back().end; }
  LinkLists lists() const {
    return {vertices(), names_.span().address(), starts_.span().address(), links_.span()};
  }

  void take_links(Buffer<Link> links) {
    links_ = std::move(links);
    starts_ = {device_, vertices() + 1};
    find_starts(context_.stream(), links_.span(), starts_.span());
  }

  /// Returns whether each vertex that stays had a neighbour in the level.
  Buffer<uint8_t> set_aside(const ChosenLevel& level) {
    Buffer<int32_t> names(device_, vertices() - level.vertices);
    Buffer<uint8_t> are_touched(device_, names.span().size());
    set_level_aside(context_.stream(), lists(), level, next_place(),
                    set_aside_.emplace_back(device_, level.links).span().address(), places_.span().address(),
                    {names.span().address(), are_touched.span().address()});
    links_set_aside_ += level.links;
    levels_.push_back(Range{0, level.vertices}.shifted(next_place()));
    names_ = std::move(names);
    links_ = {};
    return are_touched;
  }

  /// Each rank finds the new links of some vertices, and judges them once it has all.
  void eliminate(const ChosenLevel& level) {
    World& world = context_.world;
    Stream& stream = context_.stream();
    const bool is_shared = world.size() > 1 && links() >= fewest_shared_links;
    const Range owners =
        is_shared ? Partition(vertices(), world.size()).share(world.rank()) : Range{0, vertices()};
    Buffer<Link> found = add_shortcuts(device_, lists(), level, owners, graph_.longest);
    const Buffer<uint8_t> are_touched = set_aside(level);
    Range own{0, found.span().size()};
    RowExchange to_all;
    if (is_shared) {
      to_all = {std::vector(world.size(), own), ranges_of_sizes(world.all_gather(own.size()))};
      Buffer<Link> all(device_, to_all.received.back().end);
      to_all.run(context_, as_rows(found), as_rows(all));
      found = std::move(all);
      own = to_all.received[world.rank()];
    }
    take_links(std::move(found));
    const Buffer<uint8_t> marks(device_, links());
    mark_needless_edges(stream, lists(), are_touched.span().address(), own, marks.span().address());
    if (is_shared) context_.transport.all_gather(stream, marks.span().as<std::byte>(), to_all.received);
    take_links(drop_marked_edges(device_, links_.span(), marks.span().address()));
  }

  static Block as_rows(const Buffer<Link>& links) {
    return {links.span().as<std::byte>(), type_of<uint8_t>, links.span().size(), sizeof(Link)};
  }

  int64_t depth() const {
    const std::vector<uint32_t> starts = context_.stream().download(starts_.span());
    const std::vector<Link> links = context_.stream().download(links_.span());
    return depth_of(numbers_below(vertices()), vertices(), [&](int32_t vertex, auto visit) {
      for (uint32_t link = starts[vertex]; link < starts[vertex + 1]; ++link) visit(links[link].other);
    });
  }

  Hierarchy finish() {
    set_aside(choose_all(device_, lists()));
    const Range core = levels_.back();
    levels_.pop_back();
    const Buffer<Link> all(device_, links_set_aside_);
    for (Link* next = all.span().address(); const Buffer<Link>& some : std::exchange(set_aside_, {})) {
      context_.stream().copy(next, some.span().address(), some.span().size_bytes());
      next += some.span().size();
    }
    const HierarchyLists made(device_, all.span(), core.begin);
    const auto side = [&](int index) {
      DeviceLists edges(device_, core.end, made.edges()[index], graph_.type());
      made.write(index, places_.span().address(), edges.starts(), edges.view().targets, edges.view().weights);
      return edges;
    };
    DeviceLists up = side(0);
    DeviceLists down = side(1);
    return {std::move(places_), std::move(levels_), core, std::move(up), std::move(down)};
  }

  JobContext context_;
  Device& device_;
  const SparseGraph& graph_;
  Buffer<int32_t> places_;
  Buffer<int32_t> names_;
  Buffer<uint32_t> starts_;
  Buffer<Link> links_;
  std::vector<Range> levels_;
  std::vector<Buffer<Link>> set_aside_;  ///< The links of each level.
  int64_t links_set_aside_ = 0;
};

}  // namespace

int64_t Hierarchy::bytes(int64_t vertices, int64_t edges, ElementType type) {
  return vertices * int64_t{sizeof(int32_t)} + DeviceLists::bytes(vertices, 0, type) +
         DeviceLists::bytes(vertices, edges, type);
}

Hierarchy eliminate(const JobContext& context, const SparseGraph& graph, int64_t sources, int64_t room) {
  const int64_t vertices = graph.out.vertices();
  std::optional<Eliminator> eliminator;
  {
    const EdgeLists into = graph.out.reversed();
    if (fits(graph, room, graph.out.edges(), 0)) {
      const std::vector<Link> links = links_of(graph.out, into);
      if (fits(graph, room, std::ssize(links), 0)) eliminator.emplace(context, graph, links);
    }
    if (!eliminator) {
      return {{context.device, numbers_below(vertices)},
              {},
              {0, vertices},
              {context.device, EdgeLists{std::vector<int64_t>(vertices + 1), {}, {}}, graph.type()},
              {context.device, into, graph.type()}};
    }
  }
  return std::move(*eliminator).run(sources, room);
}

}  // namespace rankwise::apsp
