// rankwise/neighbors.hpp.
#include "comm/partition.hpp"
#include "rankwise/error.hpp"
#include "rankwise/neighbors.hpp"
#include "src/core/base/widening.hpp"
#include "src/core/library/input_array.hpp"
#include "src/knn/answers.hpp"
#include "src/knn/array_points.hpp"
#include "src/knn/saved_lists.hpp"

namespace rankwise {
namespace {

class BorrowedArray final : public Array {
 public:
  explicit BorrowedArray(Array& array) : Array(array.description()), array_(array) {}

  void read(const Box& box, std::byte* to, int threads) override { array_.read(box, to, threads); }
  bool copy_on_device(const Box& box, std::byte* to) override { return array_.copy_on_device(box, to); }
  std::byte* find_on_device(const Box& box) override { return array_.find_on_device(box); }

 private:
  Array& array_;
};

/// Collective. A copy of this rank's even share of a view, as kernels take it. It lies on the device, unless
/// it comes from the host and would crowd a GPU.
ArrayPointer copy_own_share(Session& session, InputArray points) {
  const JobContext context = session.context();
  const Partition shares(points.rows(), context.world.size());
  const Box own = points.box_of(shares.share(context.world.rank()));
  points.gather(session, {own});
  const ArrayPointer coordinates = as_coordinates(std::move(points.array));
  Array::Description description = coordinates->description();
  for (int rank = 0; context.world.size() > 1 && rank < context.world.size(); ++rank)
    description.shards.push_back(shares.share(rank));
  description.is_confined = !description.shards.empty();

  const bool is_large = volume(own) * description.type.bytes > context.device.memory_limit() / 2;
  const Location location = is_large ? points.location : location_of(context.stream());
  auto copy = PatchArray::allocate(context.stream(), description, {own}, location);
  std::byte* const address = copy->patches().front().address;
  if (location == Location::gpu) {
    DeviceStager stager(context);
    stager.load(*coordinates, own, address);
    context.stream().synchronize();
  } else if (volume(own) > 0) {
    coordinates->read(own, address, context.stream().threads());
  }
  return copy;
}

}  // namespace

struct NeighborIndex::State {
  std::weak_ptr<Session> session;
  DistanceMetric metric;
  /// Its `own_rows` and `location` are those of what the caller gave.
  InputArray points;
  knn::Known known;

  /// Without `queries`, the points are such.
  NeighborResult search(const Input* queries, const SearchOptions& options, Sink* sink) const {
    const std::shared_ptr<Session> held = session.lock();
    if (!held) throw InputError("the context of this index is gone");
    const Shape& shape = points.description().shape;
    const std::string request =
        fmt::format("search{} of {} x {}, metric {}, k = {}, weights {}, probabilities {}",
                    queries != nullptr ? "" : "_self", shape[0], shape[1], static_cast<int>(metric),
                    options.k, static_cast<int>(options.weights), options.probabilities);
    return held->call(request, [&] {
      check(options);
      InputArray asked = queries != nullptr ? open_queries(*held, *queries) : points_as_queries(*held);
      const auto problem = knn::Problem::of(
          points.description(), queries != nullptr ? &asked.description() : nullptr, metric, options.k);
      return answer(*held, held->start(problem.core_seconds()), problem, asked, options, sink);
    });
  }

  void check(const SearchOptions& options) const {
    if (options.k < 1) throw wrong_usage("{} neighbours are asked for", options.k) | Remedy{"k", "raise {}"};
    if (options.probabilities && known.labels.classes.empty())
      throw wrong_usage("the index has no labels") | Remedy{"probabilities", "unset {}"};
    if (metric == DistanceMetric::dot && options.weights == NeighborWeights::distance)
      throw wrong_usage("the metric dot has negative distances, which make no weights") |
          Remedy{"weights", "use {}", "uniform"};
  }

  /// Collective.
  InputArray open_queries(Session& held, const Input& queries) const {
    InputArray asked = InputArray::of_points(held, queries, "queries");
    const int64_t width = points.description().shape[1];
    if (const int64_t own = asked.description().shape[1]; own != width)
      throw bad_input("the queries have {}, and the points {}", counted(own, "coordinate"), width);
    return asked;
  }

  InputArray points_as_queries(Session& held) const {
    const Array::Description& all = points.description();
    InputArray asked{std::make_unique<BorrowedArray>(*points.array), points.own_rows, points.location};
    if (all.is_confined) {
      asked.array = std::make_unique<PatchArray>(held.context().stream(), all,
                                                 static_cast<const PatchArray&>(*points.array).patches());
    }
    return asked;
  }

  NeighborResult answer(Session& held, const JobContext& job, const knn::Problem& problem,
                        InputArray& queries, const SearchOptions& options, Sink* sink) const {
    std::optional<knn::Plan> plan;
    if (problem.queries > 0) plan = knn::Plan::make(problem, job.world.size(), job.device.memory_limit());
    const std::unique_ptr<Checkpointer> checkpoint = Checkpointer::of(held, options.checkpoint);
    held.announce_plan(plan ? plan->describe() : "there are no queries\n");

    ResultWriter results(held, sink, queries.location);
    knn::AnswerWriter writer(job, problem, known, options, results, queries.own_rows);
    if (plan && results.needs_order() && job.world.size() > 1 && plan->has_cheap_batches())
      plan->queries_at_once = std::min(plan->queries_at_once, job.world.size() * writer.queries_per_round());
    // A GPU's batches are short already.
    if (plan && job.world.should_cancel && !job.device.is_gpu())
      plan->queries_at_once = plan->queries_in_a_step(job, problem, 1);
    DeviceStager stager(job);
    knn::ArrayPoints data(stager, *points.array);
    std::optional<knn::ArrayPoints> asked;
    const auto open = [&](const std::vector<Range>& own) {
      std::vector<Box> boxes;
      for (const Range some : own) {
        if (!some.empty()) boxes.push_back(queries.box_of(some));
      }
      queries.gather(held, boxes);
      queries.array = as_coordinates(std::move(queries.array));
      return asked.emplace(stager, *queries.array).source();
    };
    if (plan && checkpoint) {
      knn::save_neighbours(job, problem, *plan, data.source(), open, *checkpoint);
      knn::replay_neighbours(job, problem, *plan, *checkpoint, [&](const knn::Found& found) {
        checkpoint->offer_stop();
        writer.write(found);
      });
    } else if (plan) {
      // A sink may count on the order of the queries.
      const bool keeps_shards = sink == nullptr && !queries.description().shards.empty();
      const auto schedule =
          keeps_shards
              ? knn::Schedule::by_shards(queries.description().shards, plan->queries_at_once)
              : knn::Schedule::in_order({0, problem.queries}, plan->queries_at_once, job.world.size());
      knn::find_neighbours(job, problem, *plan, data.source(), open, schedule,
                           [&](const knn::Found& found) { writer.write(found); });
    }
    return {results.take("neighbors"), results.take("distances"), results.take("prediction"),
            results.take("probabilities")};
  }
};

NeighborIndex::NeighborIndex(Context& context, const Input& points, const IndexOptions& options) {
  const std::shared_ptr<Session>& session = Session::of(context);
  const std::string request =
      fmt::format("an index, metric {}, label {}, target {}, classes {}", static_cast<int>(options.metric),
                  options.label.has_value(), options.target.has_value(), options.classes.value_or(0));
  state_ = session->call(request, [&] {
    InputArray given = InputArray::of_points(*session, points, "points");
    given.require_rows();
    knn::Known known = knn::Known::read(*session, options, given);
    InputArray kept{nullptr, given.own_rows, given.location};
    const bool is_borrowed = options.borrow && session->world().size() == 1;
    kept.array = std::holds_alternative<View>(points) && !is_borrowed
                     ? copy_own_share(*session, std::move(given))
                     : as_coordinates(std::move(given.array));
    return std::make_shared<State>(State{session, options.metric, std::move(kept), std::move(known)});
  });
}

NeighborResult NeighborIndex::search(const Input& queries, const SearchOptions& options, Sink* sink) const {
  return state_->search(&queries, options, sink);
}

NeighborResult NeighborIndex::search_self(const SearchOptions& options, Sink* sink) const {
  return state_->search(nullptr, options, sink);
}

const std::vector<int64_t>& NeighborIndex::classes() const { return state_->known.labels.classes; }

}  // namespace rankwise
