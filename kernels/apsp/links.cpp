#include "kernels/apsp/links.hpp"

#include "kernels/apsp/detours.hpp"
#include "kernels/apsp/sweeps.hpp"
#include "kernels/primitives/atomics.hpp"
#include "kernels/primitives/prefix_sums.hpp"
#include "kernels/primitives/random.hpp"
#include "kernels/primitives/sort.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::apsp {
namespace {

// A vertex with more links, or with more edges in times edges out, stays in the core.
constexpr uint32_t most_links = 160;
constexpr uint64_t most_shortcuts = uint64_t{80} * 80;

RANKWISE_PORTABLE int64_t first_link_of(Span<const Link> links, int64_t owner) {
  int64_t begin = 0;
  for (int64_t end = links.size(); begin < end;) {
    const int64_t middle = (begin + end) / 2;
    (links[middle].owner < owner ? begin : end) = middle + (links[middle].owner < owner ? 1 : 0);
  }
  return begin;
}

/// Turns counts into the sums of those above them, and returns the totals, which are in the last row.
std::vector<uint32_t> sum_up(Device& device, const Buffer<uint32_t>& counts, int64_t columns) {
  const int64_t cells = counts.span().size();
  sum_rows_above<uint32_t>(device, {counts.span().address(), cells / columns, columns});
  return device.stream().download(counts.slice({cells - columns, cells}));
}

struct FindStart {
  Span<const Link> links;
  Span<uint32_t> starts;

  RANKWISE_PORTABLE void operator()(int64_t link) const {
    const int64_t last = link < links.size() ? links[link].owner : starts.size() - 1;
    for (int64_t vertex = link > 0 ? links[link - 1].owner + 1 : 0; vertex <= last; ++vertex)
      starts[vertex] = static_cast<uint32_t>(link);
  }
};

/// Lower goes first, and ties are broken at random so that a level is large.
struct RateVertex {
  LinkLists graph;
  uint64_t* priorities;

  RANKWISE_PORTABLE void operator()(int64_t vertex) const {
    uint64_t shortcuts = most_shortcuts;
    if (graph.degree(vertex) <= most_links) {
      uint64_t outs = 0;
      uint64_t ins = 0;
      for (int64_t link = graph.starts[vertex]; link < graph.starts[vertex + 1]; ++link) {
        outs += graph.links[link].out != no_edge ? 1 : 0;
        ins += graph.links[link].in != no_edge ? 1 : 0;
      }
      if (outs * ins < shortcuts) shortcuts = outs * ins;
    }
    priorities[vertex] = shortcuts << 48 | mix_bits(graph.names[vertex]) >> 16;
  }
};

struct LevelTotals {
  uint64_t shortcuts;
  uint64_t highest_degree;
};

/// Without `priorities`, all are chosen.
struct ChooseVertex {
  LinkLists graph;
  const uint64_t* priorities;
  uint32_t* counts;
  LevelTotals* totals;

  RANKWISE_PORTABLE void operator()(int64_t vertex) const {
    bool is_chosen = true;
    const uint64_t degree = graph.degree(vertex);
    if (priorities != nullptr) {
      is_chosen = priorities[vertex] >> 48 < most_shortcuts;
      for (int64_t link = graph.starts[vertex]; is_chosen && link < graph.starts[vertex + 1]; ++link)
        is_chosen = priorities[vertex] < priorities[graph.links[link].other];
      if (is_chosen && degree > 1) atomic_add(totals->shortcuts, degree * (degree - 1));
      if (degree > atomic_peek(totals->highest_degree)) atomic_max(totals->highest_degree, degree);
    }
    counts[2 * vertex] = is_chosen ? 1 : 0;
    counts[2 * vertex + 1] = is_chosen ? degree : 0;
  }
};

/// A graph and the level that is taken out of it.
struct Contraction {
  LinkLists graph;
  const uint32_t* before;

  constexpr bool is_chosen(int64_t vertex) const { return before[2 * vertex + 2] != before[2 * vertex]; }
  constexpr int64_t next_number(int64_t vertex) const { return vertex - before[2 * vertex]; }
};

struct SetVertexAside : Contraction {
  int64_t first_place;
  Link* links;
  int32_t* places;
  Survivors survivors;

  RANKWISE_PORTABLE void operator()(int64_t vertex) const {
    if (!is_chosen(vertex)) {
      bool is_touched = false;
      for (int64_t link = graph.starts[vertex]; !is_touched && link < graph.starts[vertex + 1]; ++link)
        is_touched = is_chosen(graph.links[link].other);
      survivors.names[next_number(vertex)] = graph.names[vertex];
      survivors.are_touched[next_number(vertex)] = is_touched ? 1 : 0;
      return;
    }
    const auto place = static_cast<int32_t>(first_place + before[2 * vertex]);
    places[graph.names[vertex]] = place;
    for (int64_t index = 0; index < graph.degree(vertex); ++index) {
      const Link link = graph.links[graph.starts[vertex] + index];
      links[before[2 * vertex + 1] + index] = {place, graph.names[link.other], link.out, link.in};
    }
  }
};

/// An offer is a link that stays, or one into the level and one out of it, as two positions in one word.
struct Offers : Contraction {
  int64_t first_link;
  int number_bits;

  constexpr int64_t count(const Link& link) const {
    return is_chosen(link.owner) ? 0 : is_chosen(link.other) ? graph.degree(link.other) - 1 : 1;
  }
  constexpr uint64_t key(int64_t owner, int64_t other) const {
    return static_cast<uint64_t>(next_number(owner)) << number_bits | next_number(other);
  }
};

struct CountOffers : Offers {
  uint32_t* counts;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    counts[index] = count(graph.links[first_link + index]);
  }
};

struct ListOffers : Offers {
  const uint32_t* firsts;
  uint64_t* keys;
  int64_t* ways;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    int64_t place = firsts[index];
    if (place == firsts[index + 1]) return;
    const int64_t position = first_link + index;
    const Link link = graph.links[position];
    if (!is_chosen(link.other)) {
      keys[place] = key(link.owner, link.other);
      ways[place] = position << 32 | position;
      return;
    }
    for (int64_t further = graph.starts[link.other]; further < graph.starts[link.other + 1]; ++further) {
      if (graph.links[further].other == link.owner) continue;
      keys[place] = key(link.owner, graph.links[further].other);
      ways[place++] = position << 32 | further;
    }
  }
};

struct MarkFirstOffer {
  const uint64_t* keys;
  uint32_t* counts;

  RANKWISE_PORTABLE void operator()(int64_t offer) const {
    counts[offer] = offer == 0 || keys[offer - 1] != keys[offer] ? 1 : 0;
  }
};

struct TakeBestOffer : Offers {
  Span<const uint64_t> keys;
  const int64_t* ways;
  const uint32_t* places;
  uint64_t longest;
  Link* links;

  constexpr uint64_t join(uint64_t first, uint64_t second) const {
    return first + second > longest ? no_edge : first + second;
  }

  RANKWISE_PORTABLE void operator()(int64_t first) const {
    if (places[first] == places[first + 1]) return;
    const uint64_t ends = keys[first];
    Link best{static_cast<int32_t>(ends >> number_bits),
              static_cast<int32_t>(ends & ((uint64_t{1} << number_bits) - 1)), no_edge, no_edge};
    for (int64_t offer = first; offer < keys.size() && keys[offer] == ends; ++offer) {
      const int64_t position = ways[offer] >> 32;
      const int64_t further = ways[offer] & 0xFFFF'FFFF;
      Link way = graph.links[position];
      if (further != position)
        way = {0, 0, join(way.out, graph.links[further].out), join(graph.links[further].in, way.in)};
      best.out = way.out < best.out ? way.out : best.out;
      best.in = way.in < best.in ? way.in : best.in;
    }
    links[places[first]] = best;
  }
};

/// Without `kept` it only counts.
struct KeepLink {
  Span<const Link> links;
  const uint8_t* marks;
  uint32_t* places;
  Link* kept;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    Link link = links[index];
    if ((marks[index] & needless_out) != 0) link.out = no_edge;
    if ((marks[index] & needless_in) != 0) link.in = no_edge;
    const bool stays = link.out != no_edge || link.in != no_edge;
    if (kept == nullptr) return void(places[index] = stays ? 1 : 0);
    if (stays) kept[places[index]] = link;
  }
};

struct CountEdges {
  Span<const Link> links;
  int64_t first_of_core;
  uint32_t* counts;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const Link link = links[index];
    counts[2 * index] = link.out != no_edge && link.owner < first_of_core ? 1 : 0;
    counts[2 * index + 1] = link.in != no_edge ? 1 : 0;
  }
};

/// `before` starts at the side's column.
template <class T>
struct WriteEdge {
  Span<const Link> links;
  const uint32_t* before;
  bool is_up;
  const int32_t* places;
  int32_t* targets;
  T* weights;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const uint32_t edge = before[2 * index];
    if (edge == before[2 * index + 2]) return;
    targets[edge] = places[links[index].other];
    weights[edge] = static_cast<T>(is_up ? links[index].out : links[index].in);
  }
};

struct WriteEdgeStart {
  Span<const Link> links;
  const uint32_t* before;
  int64_t* starts;

  RANKWISE_PORTABLE void operator()(int64_t place) const {
    starts[place] = before[2 * first_link_of(links, place)];
  }
};

ChosenLevel choose_by(Device& device, const LinkLists& graph, const uint64_t* priorities) {
  Buffer<uint32_t> counts(device, 2 * (graph.vertices + 1));
  const Buffer<LevelTotals> on_device(device, 1);
  device.stream().zero(on_device.span().as<std::byte>());
  for_each_index(device.stream(), graph.vertices,
                 ChooseVertex{graph, priorities, counts.span().address(), on_device.span().address()});
  const std::vector<uint32_t> chosen = sum_up(device, counts, 2);
  const LevelTotals totals = device.stream().download(on_device.span()).front();
  const int64_t offers = graph.links.size() - int64_t{2} * chosen[1] + static_cast<int64_t>(totals.shortcuts);
  const auto degree = static_cast<int64_t>(totals.highest_degree);
  return {std::move(counts), chosen[0], chosen[1], offers,
          std::min(offers, degree * std::min<int64_t>(degree, most_links))};
}

}  // namespace

void find_starts(Stream& stream, Span<const Link> links, Span<uint32_t> starts) {
  for_each_index(stream, links.size() + 1, FindStart{links, starts});
}

ChosenLevel choose_level(Device& device, const LinkLists& graph) {
  const Buffer<uint64_t> priorities(device, graph.vertices);
  for_each_index(device.stream(), graph.vertices, RateVertex{graph, priorities.span().address()});
  return choose_by(device, graph, priorities.span().address());
}

ChosenLevel choose_all(Device& device, const LinkLists& graph) { return choose_by(device, graph, nullptr); }

void set_level_aside(Stream& stream, const LinkLists& graph, const ChosenLevel& level, int64_t first_place,
                     Link* links, int32_t* places, Survivors survivors) {
  for_each_index(
      stream, graph.vertices,
      SetVertexAside{{graph, level.before.span().address()}, first_place, links, places, survivors});
}

std::optional<Buffer<Link>> add_shortcuts(Device& device, const LinkLists& graph, const ChosenLevel& level,
                                          Range owners, uint64_t longest, int64_t most_offers) {
  Stream& stream = device.stream();
  const auto start_of = [&](int64_t vertex) -> int64_t {
    return vertex == 0                ? 0
           : vertex == graph.vertices ? graph.links.size()
                                      : stream.download(Span(graph.starts + vertex, 1)).front();
  };
  const Range own{start_of(owners.begin), start_of(owners.end)};
  int bits = 1;
  while (int64_t{1} << bits < graph.vertices - level.vertices) ++bits;
  const Offers offers{{graph, level.before.span().address()}, own.begin, bits};

  Buffer<uint32_t> places(device, own.size() + 1);
  for_each_index(stream, own.size(), CountOffers{offers, places.span().address()});
  const int64_t count = sum_up(device, places, 1).front();
  if (count > most_offers) return std::nullopt;
  const BlockBuffer words(device, type_of<uint64_t>, 4, count);
  BlockPair keys{words.block().slice({0, 1}), words.block().slice({1, 2})};
  BlockPair ways{words.block().slice({2, 3}), words.block().slice({3, 4})};
  for_each_index(stream, own.size(),
                 ListOffers{offers, places.span().address(), keys[0].as<uint64_t>().address(),
                            ways[0].as<int64_t>().address()});
  places = {};
  sort_rows(stream, keys, ways, 2 * bits, Buffer<std::byte>(device, sort_scratch_bytes(count)).span());

  const Span<uint64_t> sorted = keys[0].bytes().as<uint64_t>();
  places = {device, count + 1};
  for_each_index(stream, count, MarkFirstOffer{sorted.address(), places.span().address()});
  Buffer<Link> links(device, sum_up(device, places, 1).front());
  for_each_index(stream, count,
                 TakeBestOffer{offers, sorted, ways[0].as<int64_t>().address(), places.span().address(),
                               longest, links.span().address()});
  return links;
}

Buffer<Link> drop_marked_edges(Device& device, Span<const Link> links, const uint8_t* marks) {
  const Buffer<uint32_t> places(device, links.size() + 1);
  for_each_index(device.stream(), links.size(), KeepLink{links, marks, places.span().address(), nullptr});
  Buffer<Link> kept(device, sum_up(device, places, 1).front());
  if (kept.span().size() > 0)
    for_each_index(device.stream(), links.size(),
                   KeepLink{links, marks, places.span().address(), kept.span().address()});
  return kept;
}

HierarchyLists::HierarchyLists(Device& device, Span<const Link> links, int64_t first_of_core)
    : stream_(device.stream()), links_(links), before_(device, 2 * (links.size() + 1)) {
  for_each_index(stream_, links.size(), CountEdges{links, first_of_core, before_.span().address()});
  std::ranges::copy(sum_up(device, before_, 2), edges_.begin());
}

void HierarchyLists::write(int side, const int32_t* places, Span<int64_t> starts, Span<int32_t> targets,
                           const Block& weights) const {
  const uint32_t* const before = before_.span().address() + side;
  for_each_index(stream_, starts.size(), WriteEdgeStart{links_, before, starts.address()});
  SparseTypes::visit(weights.type(), [&]<class T>(T) {
    for_each_index(
        stream_, links_.size(),
        WriteEdge<T>{links_, before, side == 0, places, targets.address(), weights.as<T>().address()});
  });
}

}  // namespace rankwise::apsp
