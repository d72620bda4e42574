#include "src/tree/subtrees.hpp"

#include <bit>
#include <numeric>
#include <queue>

#include "comm/partition.hpp"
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

/// Where the ranks' tiers lie when they are gathered, as many levels at a time as fit.
class GatheredTiers {
 public:
  /// `sizes` is [rank][level].
  GatheredTiers(std::vector<std::vector<int64_t>> sizes, int64_t most_records) : sizes_(std::move(sizes)) {
    const size_t levels = std::ranges::max(sizes_, {}, &std::vector<int64_t>::size).size();
    for (std::vector<int64_t>& of_rank : sizes_) of_rank.resize(levels + 1);
    for (int64_t level = 0, records = 0; level < static_cast<int64_t>(levels); ++level) {
      if (level == 0 || records + size(level) > most_records) {
        stages.push_back({level, level});
        records = 0;
      }
      ++stages.back().end;
      records += size(level);
    }
  }

  std::vector<Range> stages;  ///< Of levels.

  int64_t size(int64_t level) const {
    int64_t total = 0;
    for (const std::vector<int64_t>& of_rank : sizes_) total += of_rank[level];
    return total;
  }

  /// The records of each rank in a stage.
  std::vector<Range> shares(Range stage) const {
    std::vector<int64_t> records(sizes_.size());
    for (size_t rank = 0; rank < sizes_.size(); ++rank) records[rank] = records_of(rank, stage);
    return ranges_of_sizes(records);
  }

  /// Where a rank's tier starts in its stage.
  int64_t start(int rank, int64_t level) const {
    const auto stage = std::ranges::upper_bound(stages, level, {}, &Range::end);
    return stage == stages.end() ? 0 : shares(*stage)[rank].begin + records_of(rank, {stage->begin, level});
  }

 private:
  int64_t records_of(size_t rank, Range levels) const {
    return std::reduce(sizes_[rank].begin() + levels.begin, sizes_[rank].begin() + levels.end);
  }

  std::vector<std::vector<int64_t>> sizes_;
};

}  // namespace

std::optional<Subtrees> Subtrees::plan(const JobContext& context, const Problem& problem, const Level& level,
                                       int64_t depth) {
  const int ranks = context.world.size();
  if (ranks == 1 || level.open_count < fewest_nodes_per_rank * ranks || level.open_count > most_nodes ||
      problem.rules.max_depth - depth < fewest_levels)
    return std::nullopt;
  std::vector<OpenNode> open = context.stream().download(Span(level.open, level.open_count));
  std::vector<int> owners = assign_owners(open, ranks);
  if (owners.empty()) return std::nullopt;
  const int64_t longest = std::ranges::max(rows_of_ranks(open, owners, ranks));
  const int64_t own_bytes =
      Attributes::bytes(problem.rows, problem.own_columns(context.world).size(), problem.type);
  const int64_t for_trading =
      2 * std::max(own_bytes, Attributes::bytes(longest, problem.columns(), problem.type));
  // Joining must not fail where one rank would not. It holds the tree, a rank's forest and a level's records.
  const int64_t node_bytes = int64_t{sizeof(Node)} + 8 * (problem.classes + 2);
  const int128 most_nodes_held = (3 * level.positions + 2 * longest) / problem.rules.min_samples_leaf;
  const int64_t left = context.device.memory_left();
  const bool fits = for_trading <= left && most_nodes_held * node_bytes <= left + own_bytes / 2;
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
  const Range own_columns = problem_.own_columns(context_.world);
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
  const Tags tags = attributes->tags();
  attributes.reset();
  const EntryBuffer incoming(device, exchange.received.back().end, problem_.type);
  context_.world.agree();
  outgoing->send(context_, exchange, incoming);
  outgoing.reset();

  attributes.emplace(device, own_rows, problem_.are_categories, tags, problem_.type);
  for (int rank = 0; rank < std::min<int64_t>(ranks, problem_.columns()); ++rank) {
    for (const Lists& lists : attributes->halves())
      unpack_entries(context_.stream(), incoming.from(exchange.received[rank].begin, columns.share(rank)),
                     lists);
  }
}

GrownTree Subtrees::roots(const GrownTree& top) const {
  std::vector<int64_t> own;
  for (size_t index = 0; index < open_.size(); ++index) {
    if (owners_[index] == context_.world.rank()) own.push_back(open_[index].index);
  }
  GrownTree forest{top.classes, top.has_values};
  const Buffer<int64_t> picks(context_.device, own);
  pick_tallies(context_.stream(), top.view(top.tiers.back()), picks.span().address(),
               forest.add_tier(context_.device, std::ssize(own)));
  return forest;
}

void Subtrees::join(GrownTree forest, GrownTree& top) const {
  constexpr int64_t ample_bytes = 256 << 20;
  World& world = context_.world;
  Device& device = context_.device;
  const int64_t words = top.view(top.tiers.back()).record_words();
  const int64_t record_bytes = words * int64_t{sizeof(int64_t)};
  std::vector<int64_t> own_sizes;
  for (const GrownTree::Tier& tier : forest.tiers) own_sizes.push_back(tier.nodes.span().size());
  const int64_t room = std::min(ample_bytes, std::ranges::min(world.all_gather(device.memory_left() / 16)));
  const GatheredTiers gathered(world.all_gather_lists(own_sizes), room / record_bytes);

  std::vector<int64_t> next_records(world.size());
  std::ranges::transform(gathered.shares(gathered.stages.front()), next_records.begin(), &Range::begin);
  std::vector<int64_t> of_roots(top.tiers.back().nodes.span().size(), -1);
  for (size_t index = 0; index < open_.size(); ++index)
    of_roots[open_[index].index] = next_records[owners_[index]]++;
  Buffer<int64_t> picks(device, of_roots);

  int64_t own_nodes = 0;
  for (const Range stage : gathered.stages) {
    std::vector<Range> shares = gathered.shares(stage);
    const Buffer<int64_t> records(device, shares.back().end * words);
    for (int64_t level = stage.begin; level < std::min(stage.end, std::ssize(own_sizes)); ++level) {
      own_nodes += own_sizes[level];
      const GrownTree::Tier tier = std::move(forest.tiers[level]);
      write_records(context_.stream(), forest.view(tier), gathered.start(world.rank(), level + 1) - own_nodes,
                    records.span().address() + gathered.start(world.rank(), level) * words);
    }
    for (Range& share : shares) share = {share.begin * record_bytes, share.end * record_bytes};
    world.agree();
    context_.transport.all_gather(context_.stream(), records.span().as<std::byte>(), shares);
    for (int64_t level = stage.begin; level < stage.end; ++level) {
      const TierView tier =
          level == 0 ? top.view(top.tiers.back()) : top.add_tier(device, gathered.size(level));
      Buffer<int64_t> next_picks(device, gathered.size(level + 1));
      read_records(device, records.span().address(), picks.span().address(), tier, top.size(),
                   next_picks.span().address());
      picks = std::move(next_picks);
    }
  }
}

}  // namespace rankwise::tree
