#include "src/tree/subtrees.hpp"

#include <bit>
#include <numeric>
#include <queue>

#include "comm/partition.hpp"
#include "kernels/tree/subtrees.hpp"
#include "src/core/row_exchange.hpp"

namespace rankwise::tree {
namespace {

// With fewer, the errors in their estimated work do not cancel.
constexpr int64_t fewest_nodes_per_rank = 4;
// The host weighs them anew at each level.
constexpr int64_t most_nodes = 1 << 16;
constexpr double highest_load = 1.05;
// Trading the attributes takes about as long as a level or two.
constexpr int64_t fewest_levels = 4;

int64_t rows_of(const OpenNode& node) { return node.end - node.begin; }

/// The largest first, each to the rank that has least so far. Empty if that is too uneven.
std::vector<int> assign_owners(const std::vector<OpenNode>& open, int ranks) {
  std::vector<std::pair<int64_t, size_t>> works(open.size());
  int64_t total = 0;
  for (size_t index = 0; index < open.size(); ++index) {
    const auto rows = static_cast<uint64_t>(rows_of(open[index]));
    works[index] = {rows * std::bit_width(rows * rows), index};
    total += works[index].first;
  }
  const auto limit = static_cast<int64_t>(highest_load * static_cast<double>(total) / ranks);
  if (std::ranges::max(works).first > limit) return {};
  std::ranges::sort(works, std::greater());

  std::priority_queue<std::pair<int64_t, int>, std::vector<std::pair<int64_t, int>>, std::greater<>> loads;
  for (int rank = 0; rank < ranks; ++rank) loads.emplace(0, rank);
  std::vector<int> owners(open.size());
  for (const auto& [work, index] : works) {
    const auto [load, rank] = loads.top();
    if (load + work > limit) return {};
    loads.pop();
    loads.emplace(load + work, owners[index] = rank);
  }
  return owners;
}

std::vector<int64_t> rows_of_ranks(const std::vector<OpenNode>& open, const std::vector<int>& owners,
                                   int ranks) {
  std::vector<int64_t> rows(ranks);
  for (size_t index = 0; index < open.size(); ++index) rows[owners[index]] += rows_of(open[index]);
  return rows;
}

/// Entries, and for float64 their values.
class EntryBuffer {
 public:
  EntryBuffer(Device& device, int64_t cells, ElementType type)
      : entries_(device, type_of<uint64_t>, cells, 1),
        values_(device, type_of<double>, type.bytes == 8 ? cells : 0, 1),
        has_values_(type.bytes == 8) {}

  PackedEntries from(int64_t cell, Range columns) const {
    return {columns, entries_.block().as<Entry>().address() + cell,
            has_values_ ? values_.block().as<double>().address() + cell : nullptr};
  }

  void send(const JobContext& context, const RowExchange& exchange, const EntryBuffer& to) const {
    exchange.run(context, entries_.block(), to.entries_.block());
    if (has_values_) exchange.run(context, values_.block(), to.values_.block());
  }

 private:
  BlockBuffer entries_;
  BlockBuffer values_;
  bool has_values_;
};

}  // namespace

std::optional<Subtrees> Subtrees::plan(const JobContext& context, const Problem& problem, const Level& level,
                                       int64_t samples, int64_t depth) {
  const int ranks = context.world.size();
  if (level.open_count < fewest_nodes_per_rank * ranks || level.open_count > most_nodes ||
      problem.rules.max_depth - depth < fewest_levels)
    return std::nullopt;
  std::vector<OpenNode> open = context.stream().download(Span(level.open, level.open_count));
  std::vector<int> owners = assign_owners(open, ranks);
  if (owners.empty()) return std::nullopt;
  const int64_t longest = std::ranges::max(rows_of_ranks(open, owners, ranks));
  const int64_t own_bytes = Attributes::bytes(
      samples, Partition(problem.columns(), ranks).share(context.world.rank()).size(), problem.type);
  const int64_t for_trading =
      2 * std::max(own_bytes, Attributes::bytes(longest, problem.columns(), problem.type));
  // Growing alone must not fail where sharing would not, and neither must joining, which holds the whole and
  // a rank's part.
  constexpr int64_t level_bytes_per_sample = 300;
  const int64_t leaf_bytes =
      2 * int64_t{sizeof(Node) + sizeof(double)} / problem.rules.min_samples_leaf + int64_t{sizeof(Outcome)};
  const int64_t for_nodes =
      std::max((level.positions + longest) * leaf_bytes, for_trading / 2 + longest * level_bytes_per_sample);
  const int64_t left = context.device.memory_left();
  const bool fits = for_trading <= left && for_nodes <= left + own_bytes / 2;
  if (std::ranges::min(context.world.all_gather(fits ? 1 : 0)) == 0) return std::nullopt;
  return Subtrees(context, problem, std::move(open), std::move(owners));
}

void Subtrees::trade_attributes(const Level& level, std::optional<Attributes>& attributes) const {
  Device& device = context_.device;
  const int ranks = context_.world.size();
  const std::vector<int64_t> rows = rows_of_ranks(open_, owners_, ranks);
  const std::vector<Range> places = ranges_of_sizes(rows);
  std::vector<Destination> destinations(open_.size());
  std::vector<uint32_t> filled(ranks);
  for (size_t index = 0; index < open_.size(); ++index) {
    uint32_t& begin = filled[owners_[index]];
    destinations[index] = {static_cast<uint32_t>(places[owners_[index]].begin + begin), begin};
    begin += rows_of(open_[index]);
  }

  const Partition columns(problem_.columns(), ranks);
  const Range own_columns = columns.share(context_.world.rank());
  const int64_t own_rows = rows[context_.world.rank()];
  RowExchange exchange;
  for (int rank = 0; rank < ranks; ++rank) {
    exchange.sent.push_back({places[rank].begin * own_columns.size(), places[rank].end * own_columns.size()});
    exchange.received.push_back({columns.share(rank).begin * own_rows, columns.share(rank).end * own_rows});
  }

  std::optional<EntryBuffer> outgoing(std::in_place, device, exchange.sent.back().end, problem_.type);
  const Buffer<Destination> on_device(device, destinations);
  for (const Lists& lists : attributes->halves())
    pack_entries(context_.stream(), level, on_device.span().address(), lists, outgoing->from(0, own_columns));
  attributes.reset();
  const EntryBuffer incoming(device, exchange.received.back().end, problem_.type);
  context_.world.agree();
  outgoing->send(context_, exchange, incoming);
  outgoing.reset();

  attributes.emplace(device, own_rows, problem_.are_categories, problem_.type);
  for (int rank = 0; rank < std::min<int64_t>(ranks, problem_.columns()); ++rank) {
    for (const Lists& lists : attributes->halves())
      unpack_entries(context_.stream(), incoming.from(exchange.received[rank].begin, columns.share(rank)),
                     lists);
  }
}

LevelNodes Subtrees::roots(const Level& level) const {
  std::vector<OpenNode> own;
  for (size_t index = 0; index < open_.size(); ++index) {
    if (owners_[index] == context_.world.rank()) own.push_back(open_[index]);
  }
  return pick_nodes(context_.device, level, own);
}

TreePack Subtrees::join(int64_t trees, Tiers top, int64_t first_root, Tiers own) const {
  World& world = context_.world;
  Stream& stream = context_.stream();
  std::vector<TierStart> starts{top.end()};
  for (const TierStart size : world.all_gather(own.end()))
    starts.push_back({starts.back().node + size.node, starts.back().outcome + size.outcome});
  TreePack pack = TreePack::allocate(context_.device, PackSizes::of(trees, starts.back(), problem_.rules));
  const TierStart start = starts[world.rank()];
  std::exchange(top, {}).copy_to(stream, pack, {});
  std::exchange(own, {}).copy_to(stream, pack, start);
  renumber(stream, pack.nodes().slice({start.node, starts[world.rank() + 1].node}), start);

  std::vector<Graft> grafts;
  std::vector<TierStart> next = starts;
  for (size_t index = 0; index < open_.size(); ++index)
    grafts.push_back({first_root + open_[index].index, next[owners_[index]].node++});
  const Buffer<Graft> on_device(context_.device, grafts);

  world.agree();
  const auto gather = [&]<class T>(Span<T> items, int64_t TierStart::*place) {
    std::vector<Range> shares(world.size());
    for (int rank = 0; rank < world.size(); ++rank)
      shares[rank] = {starts[rank].*place * int64_t{sizeof(T)}, starts[rank + 1].*place * int64_t{sizeof(T)}};
    if (items.size() > 0) context_.transport.all_gather(stream, items.template as<std::byte>(), shares);
  };
  gather(pack.nodes(), &TierStart::node);
  gather(pack.values(), &TierStart::node);
  gather(pack.outcomes(), &TierStart::outcome);
  graft(stream, pack.nodes().address(), on_device.span());
  return pack;
}

}  // namespace rankwise::tree
