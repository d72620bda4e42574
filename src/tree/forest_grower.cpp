#include "src/tree/forest_grower.hpp"

#include "comm/partition.hpp"
#include "src/core/device_stager.hpp"

namespace rankwise::tree {

ForestGrower::ForestGrower(const JobContext& context, const Problem& problem, const Plan& plan, Array& points,
                           const Answers& answers, TreeLog* log)
    : context_(context),
      problem_(problem),
      plan_(plan),
      answers_(answers),
      log_(log),
      progress_(problem.keeps_sorted_lists() ? context.logger : Logger(), "trees") {
  DeviceStager stager(context);
  sorted_.emplace(context.device, problem.rows, plan.own_columns, problem.are_categories,
                  [&, slab = std::make_shared<BlockBuffer>()](Range columns) {
                    const Box all = whole(points.description().shape);
                    if (std::byte* const address = points.find_on_device(all)) {
                      const Bytes cells(address, volume(all) * problem.type.bytes);
                      return ColumnSlab{Points::of({cells, problem.type, problem.rows, problem.columns()}),
                                        columns.begin};
                    }
                    *slab = {};
                    *slab = {context.device, problem.type, problem.rows, columns.size()};
                    stager.load(points, {{0, problem.rows}, columns}, slab->block().bytes().address());
                    return ColumnSlab{Points::of(slab->block()), 0};
                  });
  context.world.agree();
}

std::vector<uint8_t> ForestGrower::have_many_values() const {
  return context_.world.all_gather_joined(sorted_.value().have_many_values());
}

GrownTrees ForestGrower::grow_all(const Weighting& weighting) {
  World& world = context_.world;
  const int sharers = plan_.deals_trees ? world.size() : 1;
  GrownTrees trees;
  if (log_ != nullptr) log_->resume(trees.on_host, problem_.trees());
  for (Range left{std::ssize(trees.on_host), problem_.trees()}; !left.empty();) {
    progress_.update(forests_ * problem_.trees() + left.begin, (problem_.folds + 1) * problem_.trees());
    const int64_t of_a_rank = ceil_div(left.size(), sharers);
    const int64_t each = ceil_div(of_a_rank, ceil_div(of_a_rank, plan_.trees_at_once));
    const Range round = Range{0, each * sharers}.shifted(left.begin).within(left);
    const TreeSeeds own =
        problem_.seeds(Partition(round.size(), sharers).share(world.rank() % sharers).shifted(round.begin));
    TreePack pack;
    if (!own.trees.empty()) {
      const DrawnSamples drawn(context_.device, problem_.rows, answers_, weighting.rows(), own,
                               problem_.has_bootstrap());
      pack = grow(context_, problem_, plan_, weighting.growth(problem_, drawn.samples()), own, sorted_);
    }
    plan_.deals_trees ? share(std::move(pack), trees) : trees.add(context_, std::move(pack));
    world.agree();
    left.begin = round.end;
    if (log_ == nullptr) continue;
    trees.move_to_host(context_);
    log_->add(std::span(trees.on_host).subspan(round.begin));
  }
  ++forests_;
  return trees;
}

void ForestGrower::share(TreePack own, GrownTrees& trees) const {
  World& world = context_.world;
  const std::vector<PackSizes> sizes = world.all_gather(own.sizes);
  for (int rank = 0; rank < world.size(); ++rank) {
    if (sizes[rank].trees == 0) continue;
    TreePack pack =
        rank == world.rank() ? std::exchange(own, {}) : TreePack::allocate(context_.device, sizes[rank]);
    world.agree();
    context_.transport.start_broadcast(context_.stream(), pack.bytes(), rank);
    context_.transport.await();
    trees.add(context_, std::move(pack));
  }
}

}  // namespace rankwise::tree
