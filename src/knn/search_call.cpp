#include "src/knn/search_call.hpp"

#include "src/core/patch.hpp"
#include "src/knn/radius.hpp"
#include "src/knn/recall.hpp"

namespace rankwise::knn {
namespace {

class SearchCall {
 public:
  SearchCall(Session& session, Index& index, InputArray queries, const Problem& problem,
             const SearchOptions& options, Sink* sink)
      : session_(session),
        job_(session.start(problem.core_seconds())),
        index_(index),
        queries_(std::move(queries)),
        problem_(problem),
        options_(options),
        has_sink_(sink != nullptr),
        own_(queries_.own_rows.shifted(-problem.first_query).within({0, problem.queries})),
        plan_(make_plan(options.radius.has_value())),
        checkpoint_(Checkpointer::of(session, options.checkpoint)),
        results_(session, sink, queries_.location) {}

  NeighborResult run(const std::function<InputArray()>& reopen_queries) {
    std::optional<Recall> recall;
    if (options_.recall) recall.emplace(session_, *options_.recall, problem_);
    session_.announce_plan(problem_.queries > 0 ? plan_.describe() : "there are no queries\n");
    if (!index_.space.axes.empty()) axes_ = {job_.device, index_.space.axes};
    const Buffer<SearchErrors> errors(job_.device, 1);
    job_.stream().zero(errors.span().as<std::byte>());
    std::optional<ArrayPoints> data(std::in_place, stager_, *index_.points.array, index_.space,
                                    axes_.span().address());
    // Trees are kept only once a search has found no flaw in their points.
    std::shared_ptr<const Trees> trees = std::exchange(index_.trees, {});
    const SearchSetting setting{
        job_, problem_, plan_, *data, errors.span().address(), index_.keeps_trees ? &trees : nullptr};
    // A GPU's batches are short already.
    if (problem_.queries > 0 && job_.world.should_cancel && !job_.device.is_gpu())
      plan_.queries_at_once = plan_.queries_in_a_step(job_, problem_, 1);

    NeighborResult result;
    if (options_.radius) {
      result.offsets = find_within(setting, *options_.radius);
    } else {
      find_nearest(setting, recall ? &*recall : nullptr);
    }
    if (recall && problem_.queries > 0) {
      asked_.reset();
      queries_ = reopen_queries();
      const Plan plan = make_plan(true);
      if (plan.rows_at_once != plan_.rows_at_once)
        data.emplace(stager_, *index_.points.array, index_.space, axes_.span().address());
      result.recall = recall->measure({job_, problem_, plan, *data, setting.errors}, open_);
    }
    index_.trees = std::move(trees);
    result.neighbors = results_.take("neighbors");
    result.distances = results_.take("distances");
    result.prediction = results_.take("prediction");
    result.probabilities = results_.take("probabilities");
    return result;
  }

 private:
  int64_t bytes_for_pairs() const {
    return options_.radius ? RadiusSearch::bytes_for_pairs(job_.device.memory_limit(), job_.world.size()) : 0;
  }

  Plan make_plan(bool shares_queries) const {
    if (problem_.queries == 0) return {};
    const int ranks = job_.world.size();
    const int64_t set_aside = std::ssize(index_.space.axes) * int64_t{sizeof(MappedAxis)} + bytes_for_pairs();
    return Plan::make(shares_queries ? problem_.of_one_shard(ranks) : problem_, shares_queries ? 1 : ranks,
                      job_.device.memory_limit(), set_aside);
  }

  ArrayPoints& open(const std::vector<Range>& own) {
    std::vector<Box> boxes;
    for (const Range some : own) {
      if (!some.empty()) boxes.push_back(queries_.box_of(some.shifted(problem_.first_query)));
    }
    queries_.gather(session_, boxes);
    queries_.array = index_.space.as_stored(std::move(queries_.array));
    return asked_.emplace(stager_, *queries_.array, index_.space, axes_.span().address(),
                          problem_.first_query);
  }

  void find_nearest(const SearchSetting& setting, Recall* recall) {
    AnswerWriter writer(job_, problem_, index_.known, options_, results_, problem_.queries, own_);
    if (problem_.queries == 0) return;
    const int ranks = job_.world.size();
    if (results_.needs_order() && ranks > 1 && plan_.has_cheap_batches())
      plan_.queries_at_once = std::min(plan_.queries_at_once, ranks * writer.queries_per_round());
    const auto take = [&](const Found& found) {
      if (recall != nullptr) recall->note(job_.stream(), found);
      writer.write(found);
    };
    if (checkpoint_) return find_saved_neighbours(setting, open_, *checkpoint_, take);
    // A sink may count on the order of the queries.
    const std::vector<Range> shards = queries_.description().shards;
    const bool keeps_shards = !has_sink_ && !shards.empty() && !options_.query_rows;
    find_neighbours(setting, open_,
                    keeps_shards ? Schedule::by_shards(shards, plan_.queries_at_once)
                                 : Schedule::in_order({0, problem_.queries}, plan_.queries_at_once, ranks),
                    take);
  }

  /// Returns the offsets.
  Tensor find_within(const SearchSetting& setting, double radius) {
    std::optional<RadiusSearch> search;
    if (problem_.queries > 0) search.emplace(setting, open_, radius, bytes_for_pairs(), checkpoint_.get());
    const std::vector<int64_t> none{0};
    const std::vector<int64_t>& offsets = search ? search->count() : none;
    if (has_sink_) results_.open({{"offsets", type_of<int64_t>, {std::ssize(offsets)}}});
    if (has_sink_ && job_.world.is_root())
      results_.write("offsets", {{0, std::ssize(offsets)}}, offsets.data());
    results_.end_round();
    AnswerWriter writer(job_, problem_, index_.known, options_, results_, offsets.back(),
                        {offsets[own_.begin], offsets[own_.end]});
    if (search) search->list([&](const Found& found) { writer.write(found); });
    if (has_sink_) return {};

    std::vector<int64_t> own(&offsets[own_.begin], &offsets[own_.end] + 1);
    for (int64_t& offset : own) offset -= offsets[own_.begin];
    const Patch values{
        reinterpret_cast<std::byte*>(own.data()), {{0, std::ssize(own)}}, sizeof(int64_t), Location::host};
    const Allocation memory =
        allocate_owned(job_.stream(), std::ssize(own) * values.element_bytes, results_.location());
    copy_overlap(job_.stream(), {memory.get(), values.box, values.element_bytes, results_.location()},
                 values);
    return {memory, type_of<int64_t>, {std::ssize(own)}, results_.location()};
  }

  Session& session_;
  JobContext job_;
  Index& index_;
  InputArray queries_;
  const Problem& problem_;
  const SearchOptions& options_;
  bool has_sink_;
  Range own_;
  Plan plan_;
  std::unique_ptr<Checkpointer> checkpoint_;
  ResultWriter results_;
  DeviceStager stager_{job_};
  Buffer<MappedAxis> axes_;
  std::optional<ArrayPoints> asked_;
  OpenQueries open_ = [this](const std::vector<Range>& own) -> ArrayPoints& { return open(own); };
};

}  // namespace

NeighborResult search_index(Session& session, Index& index, const std::function<InputArray()>& open_queries,
                            bool is_self_join, const SearchOptions& options, Sink* sink) {
  InputArray queries = open_queries();
  Problem problem = Problem::of(index.points.description(), is_self_join ? nullptr : &queries.description(),
                                index.space, options);
  problem.has_trees = index.trees != nullptr;
  return SearchCall(session, index, std::move(queries), problem, options, sink).run(open_queries);
}

}  // namespace rankwise::knn
