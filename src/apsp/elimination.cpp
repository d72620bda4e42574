#include "src/apsp/elimination.hpp"

#include <omp.h>

#include <numeric>

#include "kernels/primitives/random.hpp"
#include "src/apsp/depth.hpp"

namespace rankwise::apsp {
namespace {

constexpr uint64_t no_edge = unreachable<uint64_t>;
// A vertex with more edges in times edges out stays in the core.
constexpr int64_t most_shortcuts = int64_t{80} * 80;
// Detours through a hub are not looked for, since each of its neighbours would read all its links.
constexpr size_t most_links_of_a_detour = 256;
// A level of fewer than one in so many vertices is not worth its launches.
constexpr size_t thinnest_level = 100;

/// The edges between two vertices. Both have the link.
struct Link {
  int32_t other;
  bool drops_out;
  bool drops_in;
  uint64_t out;
  uint64_t in;
};

class Eliminator {
 public:
  Eliminator(const SparseGraph& graph, int threads)
      : longest_(graph.longest),
        links_(graph.out.vertices()),
        states_(links_.size(), State::untouched),
        priorities_(links_.size()),
        remaining_(links_.size()),
        slots_(threads) {
    std::iota(remaining_.begin(), remaining_.end(), 0);
    const EdgeLists& out = graph.out;
    const EdgeLists into = out.reversed();
    for_each(remaining_, [&](int32_t vertex, Slots& slots) {
      slots.draft.clear();
      for (int64_t edge = out.starts[vertex]; edge < out.starts[vertex + 1]; ++edge)
        slots.offer(out.targets[edge], out.weights[edge], no_edge);
      for (int64_t edge = into.starts[vertex]; edge < into.starts[vertex + 1]; ++edge)
        slots.offer(into.targets[edge], no_edge, into.weights[edge]);
      links_[vertex] = slots.draft;
      rate(vertex);
    });
  }

  /// Crossing the core costs about its edges times its depth. That is looked at only when the edges have
  /// grown.
  Hierarchy run(double steps_per_edge) {
    int64_t links = count_links();
    int64_t fewest_links = links;
    int64_t least_cost = links * depth();
    for (;;) {
      const std::vector<int32_t> level = choose_level();
      if (level.size() <= remaining_.size() / thinnest_level) break;
      // A level saves its share of every round, and costs about the mean degree for each link.
      const auto repays = [&](int64_t rounds) {
        return steps_per_edge * static_cast<double>(rounds * std::ssize(level)) >= static_cast<double>(links);
      };
      if (!repays(2) && !repays(depth())) break;
      eliminate_level(level);

      links = count_links();
      fewest_links = std::min(fewest_links, links);
      if (4 * links <= 5 * fewest_links) continue;
      const int64_t cost = links * depth();
      if (cost > least_cost) break;
      least_cost = cost;
      fewest_links = links;
    }
    return finish();
  }

 private:
  enum class State : uint8_t { untouched, touched, eliminated };

  /// A thread's way to find a link of one vertex by its other end. Stale entries are told by that end.
  struct alignas(64) Slots {
    std::vector<uint32_t> of_vertices;
    std::vector<Link> draft;

    Link* find(std::vector<Link>& links, int32_t other) const {
      const uint32_t slot = of_vertices[other];
      return slot < links.size() && links[slot].other == other ? &links[slot] : nullptr;
    }

    void offer(int32_t other, uint64_t out, uint64_t in) {
      if (Link* const known = find(draft, other)) {
        known->out = std::min(known->out, out);
        known->in = std::min(known->in, in);
      } else if (out != no_edge || in != no_edge) {
        of_vertices[other] = draft.size();
        draft.push_back({other, false, false, out, in});
      }
    }
  };

  template <class Body>
  void for_each(const std::vector<int32_t>& vertices, Body body) {
#pragma omp parallel num_threads(slots_.size()) if (vertices.size() > 64)
    {
      Slots& slots = slots_[omp_get_thread_num()];
      slots.of_vertices.resize(links_.size());
#pragma omp for schedule(guided, 8)
      for (size_t index = 0; index < vertices.size(); ++index) body(vertices[index], slots);
    }
  }

  /// Lower goes first, and ties are broken at random so that a level is large.
  void rate(int32_t vertex) {
    int64_t outs = 0;
    int64_t ins = 0;
    for (const Link& link : links_[vertex]) {
      outs += link.out != no_edge ? 1 : 0;
      ins += link.in != no_edge ? 1 : 0;
    }
    const auto shortcuts = static_cast<uint64_t>(std::min(outs * ins, most_shortcuts));
    priorities_[vertex] = shortcuts << 48 | mix_bits(vertex) >> 16;
  }

  bool goes_before_neighbours(int32_t vertex) const {
    return priorities_[vertex] >> 48 < most_shortcuts &&
           std::ranges::all_of(links_[vertex], [&](const Link& link) {
             return priorities_[vertex] < priorities_[link.other];
           });
  }

  uint64_t join(uint64_t first, uint64_t second) const {
    return first + second > longest_ ? no_edge : first + second;
  }

  void add_shortcuts(int32_t vertex, Slots& slots) {
    slots.draft.clear();
    for (const Link& link : links_[vertex]) {
      if (!is_eliminated(link.other)) {
        slots.offer(link.other, link.out, link.in);
        continue;
      }
      for (const Link& further : links_[link.other]) {
        if (further.other != vertex)
          slots.offer(further.other, join(link.out, further.out), join(further.in, link.in));
      }
    }
    links_[vertex] = slots.draft;
  }

  /// An edge goes if two lighter ones make a way that is as short. Both its ends come to that verdict.
  void mark_needless_edges(int32_t vertex, Slots& slots) {
    std::vector<Link>& links = links_[vertex];
    for (size_t slot = 0; slot < links.size(); ++slot) slots.of_vertices[links[slot].other] = slot;
    const auto beats = [](uint64_t first, uint64_t second, uint64_t direct) {
      return first < direct && second < direct && first + second <= direct;
    };
    for (const Link& link : links) {
      if (links_[link.other].size() > most_links_of_a_detour) continue;
      for (const Link& further : links_[link.other]) {
        Link* const direct = slots.find(links, further.other);
        if (direct == nullptr) continue;
        direct->drops_out |= beats(link.out, further.out, direct->out);
        direct->drops_in |= beats(further.in, link.in, direct->in);
      }
    }
  }

  void drop_marked_edges(int32_t vertex) {
    for (Link& link : links_[vertex]) {
      const bool both_know = states_[link.other] == State::touched;
      link = {link.other, false, false, both_know && link.drops_out ? no_edge : link.out,
              both_know && link.drops_in ? no_edge : link.in};
    }
    std::erase_if(links_[vertex], [](const Link& link) { return link.out == no_edge && link.in == no_edge; });
    rate(vertex);
  }

  std::vector<int32_t> choose_level() {
    for_each(remaining_, [&](int32_t vertex, Slots& /*slots*/) {
      states_[vertex] = goes_before_neighbours(vertex) ? State::eliminated : State::untouched;
    });
    std::vector<int32_t> level;
    std::ranges::copy_if(remaining_, std::back_inserter(level),
                         [&](int32_t vertex) { return is_eliminated(vertex); });
    return level;
  }

  bool is_eliminated(int32_t vertex) const { return states_[vertex] == State::eliminated; }

  void eliminate_level(const std::vector<int32_t>& level) {
    std::erase_if(remaining_, [&](int32_t vertex) { return is_eliminated(vertex); });
    levels_.push_back(Range{0, std::ssize(level)}.shifted(std::ssize(order_)));
    order_.insert(order_.end(), level.begin(), level.end());

    std::vector<int32_t> touched;
    for (const int32_t vertex : level) {
      for (const Link& link : links_[vertex]) {
        if (std::exchange(states_[link.other], State::touched) == State::untouched)
          touched.push_back(link.other);
      }
    }
    for_each(touched, [&](int32_t vertex, Slots& slots) { add_shortcuts(vertex, slots); });
    for_each(touched, [&](int32_t vertex, Slots& slots) { mark_needless_edges(vertex, slots); });
    for_each(touched, [&](int32_t vertex, Slots& /*slots*/) { drop_marked_edges(vertex); });
  }

  int64_t count_links() const {
    int64_t count = 0;
    for (const int32_t vertex : remaining_) count += std::ssize(links_[vertex]);
    return count;
  }

  int64_t depth() const {
    return depth_of(remaining_, std::ssize(links_), [&](int32_t vertex, auto visit) {
      for (const Link& link : links_[vertex]) visit(link.other);
    });
  }

  Hierarchy finish() {
    Hierarchy built{
        std::vector<int32_t>(links_.size()), levels_, {std::ssize(order_), std::ssize(links_)}, {}, {}};
    order_.insert(order_.end(), remaining_.begin(), remaining_.end());
    for (size_t place = 0; place < order_.size(); ++place)
      built.places[order_[place]] = static_cast<int32_t>(place);
    for (const int32_t vertex : order_) {
      const bool is_in_core = built.core.contains(built.places[vertex]);
      for (const Link& link : links_[vertex]) {
        if (link.out != no_edge && !is_in_core)
          built.up.add(built.places[link.other], static_cast<int64_t>(link.out));
        if (link.in != no_edge) built.down.add(built.places[link.other], static_cast<int64_t>(link.in));
      }
      built.up.end_vertex();
      built.down.end_vertex();
    }
    return built;
  }

  uint64_t longest_;
  std::vector<std::vector<Link>> links_;  ///< Those of an eliminated vertex stay as they were.
  std::vector<State> states_;
  std::vector<uint64_t> priorities_;
  std::vector<int32_t> remaining_;
  std::vector<int32_t> order_;
  std::vector<Range> levels_;
  std::vector<Slots> slots_;
};

}  // namespace

Hierarchy eliminate(const SparseGraph& graph, double steps_per_edge, int threads) {
  return Eliminator(graph, threads).run(steps_per_edge);
}

}  // namespace rankwise::apsp
