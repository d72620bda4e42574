#include "src/tree/grow.hpp"

#include <bit>
#include <cmath>

#include "comm/partition.hpp"
#include "kernels/tree/logs.hpp"
#include "src/tree/subtrees.hpp"

namespace rankwise::tree {
namespace {

int64_t planned_bytes(const Problem& problem, int ranks) {
  const int64_t for_labels_and_logs = problem.rules.criterion == Criterion::gini ? 4 : 16;
  return Attributes::bytes(problem.rows, ceil_div(problem.columns(), ranks), problem.type) +
         problem.rows * for_labels_and_logs;
}

/// Adds tiers to a tree. Any allocation may be refused, so ranks that share columns agree before each
/// exchange.
class Grower {
 public:
  /// `tree` has one tier, of nodes at `depth`. Without `ranks_with_columns` this rank has all, and works
  /// alone.
  Grower(const JobContext& context, const Growth& growth, Attributes& attributes, GrownTree& tree,
         int64_t depth, std::optional<int64_t> ranks_with_columns = {})
      : context_(context),
        device_(context.device),
        growth_(growth),
        attributes_(attributes),
        tree_(tree),
        first_depth_(depth),
        is_alone_(!ranks_with_columns || context.world.size() == 1),
        ranks_with_columns_(ranks_with_columns.value_or(1)),
        open_(open_last_tier()) {}

  const Level& level() const { return open_.level; }
  int64_t depth() const { return first_depth_ + std::ssize(tree_.tiers) - 1; }

  void split() {
    context_.world.refuse_if_cancelled();
    open_ = next_level(open_.level);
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

  OpenNodes open_last_tier() const {
    const GrownTree::Tier& tier = tree_.tiers.back();
    return open_nodes(device_, growth_, tier.tallies.span().address(), tier.nodes.span(), depth());
  }

  /// `add(lists, own)` takes some of a rank's columns into its T for each open node. The result starts with
  /// what holds for all columns.
  template <class T, class Add>
  Buffer<T> over_all_columns(const Level& level, Add add) const {
    const int64_t count = level.open_count;
    const auto part_of = [&](int64_t rank) {
      return Range{rank * count, (rank + 1) * count}.within({0, ranks_with_columns_ * count});
    };
    Buffer<T> all = zeros<T>(ranks_with_columns_ * count);
    for (const Lists& lists : attributes_.halves())
      add(lists, all.slice(part_of(is_alone_ ? 0 : context_.world.rank())));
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

  Buffer<Split> choose_splits(const Level& level) const {
    Buffer<Gains> gains;
    if (growth_.rules.criterion == Criterion::gain_ratio) {
      gains = over_all_columns<Gains>(level, [&](const Lists& lists, Span<Gains> own) {
        add_gains(device_, growth_, level, lists, own);
      });
    }
    return over_all_columns<Split>(level, [&](const Lists& lists, Span<Split> own) {
      find_splits(device_, growth_, level, lists, gains.span().address(), own);
    });
  }

  OpenNodes next_level(const Level& level) {
    const Buffer<Split> splits = choose_splits(level);
    const Forks forks = make_forks(device_, growth_, level, splits.span().address(),
                                   tree_.tiers.back().nodes.span().address(), tree_.size());
    if (forks.children == 0) return {};

    const int shift = Branches::shift_for(forks.widest);
    const Buffer<int64_t> words = zeros<int64_t>(ceil_div(growth_.rows << shift, 64));
    const TierView tier = tree_.add_tier(device_, forks.children);
    const Findings findings{
        {words.span().address(), shift}, tier.counts, reinterpret_cast<double*>(tier.values)};
    for (const Lists& lists : attributes_.halves())
      follow_splits(device_, growth_, level, lists, splits.span().address(), forks, findings);
    add_up(tree_.tiers.back().tallies.span());

    OpenNodes next = open_last_tier();
    if (next.level.open_count == 0) return next;
    add_up(words.span());
    attributes_.reorder([&](const Lists& from, const Lists& to) {
      partition(device_, growth_, level, forks, findings.branches, next, from, to);
    });
    return next;
  }

  JobContext context_;
  Device& device_;
  Growth growth_;
  Attributes& attributes_;
  GrownTree& tree_;
  int64_t first_depth_;
  bool is_alone_;
  int64_t ranks_with_columns_;
  OpenNodes open_;
};

}  // namespace

Range Problem::own_columns(const World& world) const {
  return Partition(columns(), world.size()).share(world.rank());
}

double Problem::core_seconds() const {
  const double usual_depth = std::log2(rows) * (rules.algorithm == Algorithm::id3 ? 0.3 : 1.5);
  const double depth = std::min(usual_depth, static_cast<double>(rules.max_depth));
  return static_cast<double>(rows * columns()) * (2e-8 + 1e-8 * depth);
}

int64_t Problem::spare_bytes(int ranks, int64_t memory) const { return memory - planned_bytes(*this, ranks); }

void Problem::require_memory(int ranks, int64_t memory) const {
  if (spare_bytes(ranks, memory) >= 0) return;
  throw out_of_resources("{} of {} need {} on a rank, which has {}", counted(columns(), "attribute"),
                         counted(rows, "row"), readable_bytes(planned_bytes(*this, ranks)),
                         readable_bytes(memory)) |
      more_memory(ranks < columns());
}

std::string Problem::describe_plan(int ranks) const {
  return fmt::format("a rank has up to {}\na rank holds {}, and the tree\n",
                     counted(ceil_div(columns(), ranks), "attribute"),
                     readable_bytes(planned_bytes(*this, ranks)));
}

GrownTree grow(const JobContext& context, const Problem& problem, std::optional<Attributes> attributes) {
  const Device::Unplanned unplanned(context.device, "the tree");
  const Buffer<int64_t> logs = problem.rules.criterion == Criterion::gini
                                   ? Buffer<int64_t>()
                                   : make_logs(context.device, problem.rows);
  const Growth growth{problem.rules, problem.rows, problem.classes, attributes->tags().labels,
                      logs.span().address()};
  Progress progress(context.logger, "rows in leaves");
  GrownTree tree{problem.classes, problem.rules.algorithm == Algorithm::id3};
  count_classes(context.stream(), growth, tree.add_tier(context.device, 1).counts);

  const int64_t ranks = context.world.size();
  Grower together(context, growth, *attributes, tree, 0, std::min(ranks, problem.columns()));
  for (; together.level().open_count > 0; together.split()) {
    progress.update(problem.rows - together.level().positions, problem.rows);
    const auto subtrees = Subtrees::plan(context, problem, together.level(), together.depth());
    if (!subtrees) continue;
    subtrees->trade_attributes(together.level(), attributes);
    GrownTree forest = subtrees->roots(tree);
    for (Grower alone(context, growth, *attributes, forest, together.depth()); alone.level().open_count > 0;
         alone.split())
      progress.update(std::max<int64_t>(0, problem.rows - ranks * alone.level().positions), problem.rows);
    attributes.reset();
    subtrees->join(std::move(forest), tree);
    break;
  }
  context.world.agree();
  return tree;
}

}  // namespace rankwise::tree
