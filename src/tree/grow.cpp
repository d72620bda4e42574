#include "src/tree/grow.hpp"

#include <bit>
#include <cmath>

#include "comm/partition.hpp"
#include "kernels/tree/logs.hpp"

namespace rankwise::tree {
namespace {

int64_t planned_bytes(const Problem& problem, int ranks) {
  const int64_t for_labels_and_logs = problem.rules.criterion == Criterion::gini ? 4 : 16;
  return Attributes::bytes(problem.rows, ceil_div(problem.columns(), ranks), problem.type) +
         problem.rows * for_labels_and_logs;
}

/// Any allocation may be refused, so the ranks agree before each exchange.
class Grower {
 public:
  Grower(const JobContext& context, const Problem& problem, Attributes& attributes)
      : context_(context),
        device_(context.device),
        attributes_(attributes),
        ranks_with_columns_(std::min<int64_t>(context.world.size(), problem.columns())),
        logs_(problem.rules.criterion == Criterion::gini ? Buffer<int64_t>()
                                                         : make_logs(context.device, problem.rows)),
        growth_{problem.rules, problem.rows, problem.classes, attributes.labels(), logs_.span().address()},
        tree_{problem.classes, {}} {}

  GrownTree grow() && {
    count_classes(context_.stream(), growth_, add_tier(1).counts);
    Progress progress(context_.logger, "rows in leaves");
    for (OpenNodes open_nodes = open_last_tier(); open_nodes.level.open_count > 0;) {
      progress.update(growth_.rows - open_nodes.level.positions, growth_.rows);
      open_nodes = split(open_nodes.level);
    }
    context_.world.agree();
    return std::move(tree_);
  }

 private:
  template <class T>
  Buffer<T> zeros(int64_t count) const {
    Buffer<T> buffer(device_, count);
    context_.stream().zero(buffer.span().template as<std::byte>());
    return buffer;
  }

  /// Returns the places of its counts and values.
  Findings add_tier(int64_t nodes) {
    const int64_t counts = nodes * growth_.classes;
    const int64_t values = growth_.rules.algorithm == Algorithm::id3 ? nodes : 0;
    tree_.tiers.push_back({{device_, nodes}, zeros<int64_t>(counts + values)});
    nodes_ += nodes;
    const Buffer<int64_t>& tallies = tree_.tiers.back().tallies;
    return {{}, tallies.span().address(), tallies.slice({counts, counts + values}).as<double>().address()};
  }

  OpenNodes open_last_tier() const {
    const GrownTree::Tier& tier = tree_.tiers.back();
    return open_nodes(device_, growth_, tier.tallies.span().address(), tier.nodes.span(),
                      std::ssize(tree_.tiers) - 1);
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
    for (const Lists& lists : attributes_.halves()) add(lists, all.slice(part_of(context_.world.rank())));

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

  OpenNodes split(const Level& level) {
    const Buffer<Split> splits = choose_splits(level);
    const Forks forks = make_forks(device_, growth_, level, splits.span().address(),
                                   tree_.tiers.back().nodes.span().address(), nodes_);
    if (forks.children == 0) return {};

    const int shift = Branches::shift_for(forks.widest);
    const Buffer<int64_t> words = zeros<int64_t>(ceil_div(growth_.rows << shift, 64));
    Findings findings = add_tier(forks.children);
    findings.branches = {words.span().address(), shift};
    for (const Lists& lists : attributes_.halves())
      follow_splits(device_, growth_, level, lists, splits.span().address(), forks, findings);
    context_.world.agree();
    context_.transport.all_reduce(context_.stream(), tree_.tiers.back().tallies.span(), Reduction::sum);

    OpenNodes next = open_last_tier();
    context_.world.agree();
    if (next.level.open_count == 0) return next;
    context_.transport.all_reduce(context_.stream(), words.span(), Reduction::sum);
    attributes_.reorder([&](const Lists& from, const Lists& to) {
      partition(device_, growth_, level, forks, findings.branches, next, from, to);
    });
    return next;
  }

  JobContext context_;
  Device& device_;
  Attributes& attributes_;
  int64_t ranks_with_columns_;
  Buffer<int64_t> logs_;
  Growth growth_;
  GrownTree tree_;
  int64_t nodes_ = 0;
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

int64_t GrownTree::size() const {
  int64_t nodes = 0;
  for (const Tier& tier : tiers) nodes += tier.nodes.span().size();
  return nodes;
}

void GrownTree::copy_to(Stream& stream, Node* nodes, int64_t* counts, double* values) const {
  int64_t first = 0;
  for (const Tier& tier : tiers) {
    const int64_t size = tier.nodes.span().size();
    const Span<int64_t> own_counts = tier.tallies.slice({0, size * classes});
    const Span<int64_t> own_values = tier.tallies.slice({size * classes, tier.tallies.span().size()});
    stream.copy(nodes + first, tier.nodes.span().address(), tier.nodes.span().size_bytes());
    stream.copy(counts + first * classes, own_counts.address(), own_counts.size_bytes());
    if (first > 0 && own_values.size() > 0)
      stream.copy(values + first, own_values.address(), own_values.size_bytes());
    first += size;
  }
}

Tree GrownTree::download(Stream& stream) const {
  Tree tree{classes, std::vector<Node>(size()), std::vector(size(), std::numeric_limits<double>::quiet_NaN()),
            std::vector<int64_t>(size() * classes)};
  copy_to(stream, tree.nodes.data(), tree.counts.data(), tree.values.data());
  stream.synchronize();
  return tree;
}

GrownTree grow(const JobContext& context, const Problem& problem, Attributes& attributes) {
  const Device::Unplanned unplanned(context.device, "the tree");
  return Grower(context, problem, attributes).grow();
}

}  // namespace rankwise::tree
