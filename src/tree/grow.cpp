#include "src/tree/grow.hpp"

#include <cmath>

#include "src/tree/subtrees.hpp"

namespace rankwise::tree {
namespace {

/// Any allocation may be refused, so ranks that share columns agree before each exchange.
class Grower {
 public:
  /// `nodes` lie at `depth`. Without `ranks_with_columns` this rank has all, and works alone.
  Grower(const JobContext& context, const Growth& growth, Attributes& attributes, LevelNodes nodes,
         int64_t depth, std::optional<int64_t> ranks_with_columns = {})
      : context_(context),
        device_(context.device),
        growth_(growth),
        attributes_(attributes),
        nodes_(std::move(nodes)),
        depth_(depth),
        is_alone_(!ranks_with_columns),
        ranks_with_columns_(ranks_with_columns.value_or(1)) {}

  const Level& level() const { return nodes_.level; }
  int64_t depth() const { return depth_; }
  /// The number of the level's first node.
  int64_t first_node() const { return tiers_.end().node; }

  void split() {
    context_.world.refuse_if_cancelled();
    const DrawnColumns drawn(device_, growth_, level(), attributes_.lists());
    const Search search{growth_, level(), attributes_.lists(), drawn.slots()};
    const Buffer<Split> splits = choose_splits(search);
    const Children children = finish(splits.span().address());
    ++depth_;
    nodes_ = children.size() > 0 ? next_level(search, splits.span().address(), children) : LevelNodes();
  }

  /// The nodes of the level become leaves. Its lists stay.
  Tiers take_tiers() {
    if (nodes_.size() > 0) finish(nullptr);
    return std::move(tiers_);
  }

 private:
  template <class T>
  Buffer<T> zeros(int64_t count) const {
    Buffer<T> buffer(device_, count);
    context_.stream().zero(buffer.span().template as<std::byte>());
    return buffer;
  }

  void add_up(Span<int64_t> values) const {
    if (is_alone_) return;
    context_.world.agree();
    context_.transport.all_reduce(context_.stream(), values, Reduction::sum);
  }

  /// `add(own)` takes a rank's columns into its T for each open node. The result starts with
  /// what holds for all columns.
  template <class T, class Add>
  Buffer<T> over_all_columns(Add add) const {
    const int64_t count = level().open_count;
    const auto part_of = [&](int64_t rank) {
      return Range{rank * count, (rank + 1) * count}.within({0, ranks_with_columns_ * count});
    };
    Buffer<T> all = zeros<T>(ranks_with_columns_ * count);
    add(all.slice(part_of(is_alone_ ? 0 : context_.world.rank())));
    if (is_alone_) return all;

    std::vector<Range> shares(context_.world.size());
    for (int64_t rank = 0; rank < std::ssize(shares); ++rank)
      shares[rank] = {part_of(rank).begin * int64_t{sizeof(T)}, part_of(rank).end * int64_t{sizeof(T)}};
    context_.world.agree();
    context_.transport.all_gather(context_.stream(), all.span().template as<std::byte>(), shares);
    if (ranks_with_columns_ > 1)
      combine_ranks(context_.stream(), Matrix<T>(all.span().address(), ranks_with_columns_, count));
    return all;
  }

  Buffer<Split> choose_splits(const Search& search) const {
    Buffer<Gains> gains;
    if (growth_.rules.criterion == Criterion::gain_ratio)
      gains = over_all_columns<Gains>([&](Span<Gains> own) { add_gains(device_, search, own); });
    return over_all_columns<Split>(
        [&](Span<Split> own) { find_splits(device_, search, gains.span().address(), own); });
  }

  Children finish(const Split* splits) {
    auto [tier, children] = finish_level(device_, growth_, nodes_, splits, tiers_.end());
    tier.values = std::exchange(values_, {});
    tiers_.add(std::move(tier));
    return std::move(children);
  }

  LevelNodes next_level(const Search& search, const Split* splits, const Children& children) {
    const int shift = Branches::shift_for(children.widest);
    const Buffer<int64_t> words = zeros<int64_t>(ceil_div(growth_.samples.size() << shift, 64));
    const Buffer<uint64_t> records = zeros<uint64_t>(children.words);
    if (growth_.rules.algorithm == Algorithm::id3) values_ = zeros<double>(children.size());
    const Findings findings{{words.span().address(), shift, growth_.samples.tag_shift()},
                            records.span().address(),
                            values_.span().address()};
    follow_splits(device_, search, splits, children, findings);
    add_up(records.span().as<int64_t>());
    if (findings.values != nullptr) add_up(values_.span().as<int64_t>());

    LevelNodes next = open_children(device_, growth_, children, findings.records, depth_);
    if (next.level.open_count == 0) return next;
    add_up(words.span());
    attributes_.reorder([&](const Lists& from, const Lists& to) {
      partition(device_, growth_.rules, level(), children, findings.branches, next, from, to);
    });
    return next;
  }

  JobContext context_;
  Device& device_;
  Growth growth_;
  Attributes& attributes_;
  LevelNodes nodes_;
  Buffer<double> values_;  ///< In ID3, what leads to each of them. Roots have none.
  int64_t depth_;
  bool is_alone_;
  int64_t ranks_with_columns_;
  Tiers tiers_;
};

/// About how many moves to a child the open rows have before them. It never rises from a level to the next.
int64_t moves_left(const Level& level) {
  return std::llround(static_cast<double>(level.positions) * std::log2(level.longest + 1));
}

std::optional<Attributes> lists_of_roots(Device& device, const Problem& problem, const Growth& growth,
                                         const LevelNodes& roots, std::optional<Attributes>& sorted) {
  const auto fill = [&](const Lists& from, const Lists& to) {
    if (roots.level.open_count > 0) plant(device, growth, roots, from, to);
  };
  if (problem.keeps_sorted_lists()) return Attributes(sorted.value(), roots.level.positions, fill);
  std::optional<Attributes> own(std::move(sorted.value()));
  sorted.reset();
  own->reorder(fill);
  return own;
}

}  // namespace

TreePack grow(const JobContext& context, const Problem& problem, const Plan& plan, const Growth& growth,
              const TreeSeeds& seeds, std::optional<Attributes>& sorted) {
  const int64_t ranks = plan.deals_trees ? 1 : context.world.size();
  const int64_t trees = seeds.trees.size();
  LevelNodes roots = open_roots(context.device, growth, seeds);
  const int64_t samples = roots.level.positions;
  const int64_t moves = moves_left(roots.level);
  std::optional<Attributes> attributes = lists_of_roots(context.device, problem, growth, roots, sorted);
  // Otherwise progress goes by trees.
  Progress progress(problem.keeps_sorted_lists() ? Logger() : context.logger, "growing the tree");

  Grower together(context, growth, attributes.value(), std::move(roots), 0,
                  ranks > 1 ? std::optional(std::min(ranks, problem.columns())) : std::nullopt);
  for (; together.level().open_count > 0; together.split()) {
    progress.update(moves - moves_left(together.level()), moves);
    const auto subtrees = ranks > 1
                              ? Subtrees::plan(context, problem, together.level(), samples, together.depth())
                              : std::nullopt;
    if (!subtrees) continue;
    subtrees->trade_attributes(together.level(), attributes);
    Grower alone(context, growth, attributes.value(), subtrees->roots(together.level()), together.depth());
    for (; alone.level().open_count > 0; alone.split())
      progress.update(std::max<int64_t>(0, moves - ranks * moves_left(alone.level())), moves);
    attributes.reset();
    const int64_t first_root = together.first_node();
    return subtrees->join(trees, together.take_tiers(), first_root, alone.take_tiers());
  }
  attributes.reset();
  const Tiers tiers = together.take_tiers();
  TreePack pack = TreePack::allocate(context.device, PackSizes::of(trees, tiers.end(), growth.rules));
  tiers.copy_to(context.stream(), pack, {});
  return pack;
}

}  // namespace rankwise::tree
