// rankwise/neighbors.hpp.
#include "comm/partition.hpp"
#include "rankwise/error.hpp"
#include "rankwise/neighbors.hpp"
#include "src/core/library/input_array.hpp"
#include "src/core/library/result_array.hpp"
#include "src/core/widening.hpp"
#include "src/knn/array_points.hpp"

namespace rankwise {
namespace {

/// Collective. A copy of this rank's even share of a view, as kernels take it. It lies on the device, unless
/// it comes from the host and would crowd a GPU.
ArrayPointer copy_own_share(const JobContext& context, InputArray points) {
  const Partition shares(points.rows(), context.world.size());
  const Box own = points.box_of(shares.share(context.world.rank()));
  points.gather(context, {own});
  const ArrayPointer coordinates = as_coordinates(std::move(points.array));
  Array::Description description = coordinates->description();
  for (int rank = 0; context.world.size() > 1 && rank < context.world.size(); ++rank)
    description.shards.push_back(shares.share(rank));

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

  /// Without `queries`, the points are such.
  NeighborResult search(const Input* queries, int64_t k) const {
    const std::shared_ptr<Session> held = session.lock();
    if (!held) throw InputError("the context of this index is gone");
    const Shape& shape = points.description().shape;
    const std::string request =
        fmt::format("search{} of {} x {}, metric {}, k = {}", queries != nullptr ? "" : "_self", shape[0],
                    shape[1], static_cast<int>(metric), k);
    return held->call(request, [&](const JobContext& job) {
      if (k < 1) throw wrong_usage("{} neighbours are asked for", k) | Remedy{"k", "raise {}"};
      if (queries == nullptr) return search_points(job, k);
      InputArray asked = InputArray::of_points(*held, *queries, "queries");
      if (const int64_t width = asked.description().shape[1]; width != shape[1])
        throw bad_input("the queries have {}, and the points {}", counted(width, "coordinate"), shape[1]);
      asked.gather(job, {asked.box_of({0, asked.rows()})});
      asked.array = as_coordinates(std::move(asked.array));
      return answer(job, knn::Problem::of(points.description(), &asked.description(), metric, k), asked);
    });
  }

  NeighborResult search_points(const JobContext& job, int64_t k) const {
    const auto problem = knn::Problem::of(points.description(), nullptr, metric, k);
    if (points.description().shards.empty()) return answer(job, problem, points);
    const std::vector<Patch>& share = static_cast<const PatchArray&>(*points.array).patches();
    InputArray all{std::make_unique<PatchArray>(job.stream(), points.description(), share), points.own_rows,
                   points.location};
    all.gather(job, {all.box_of({0, all.rows()})});
    return answer(job, problem, all);
  }

  /// Every rank can read all of `queries`.
  NeighborResult answer(const JobContext& job, const knn::Problem& problem, const InputArray& queries) const {
    const Range columns{0, problem.k};
    ResultArray neighbors(job, type_of<int64_t>, {queries.own_rows, columns}, queries.location);
    ResultArray distances(job, type_of<double>, {queries.own_rows, columns}, queries.location);
    if (problem.queries > 0) {
      const auto plan = knn::Plan::make(problem, job.world.size(), job.device.memory_limit());
      DeviceStager stager(job);
      knn::ArrayPoints data(stager, *points.array);
      knn::ArrayPoints asked(stager, *queries.array);
      knn::find_neighbours(job, problem, plan, data.source(), asked.source(), [&](const knn::Found& found) {
        neighbors.write({found.queries, columns}, found.neighbours.span().address(),
                        location_of(job.stream()));
        distances.write({found.queries, columns}, found.distances.span().address(),
                        location_of(job.stream()));
      });
    }
    Tensor rows = neighbors.collect();
    return {std::move(rows), distances.collect()};
  }
};

NeighborIndex::NeighborIndex(Context& context, const Input& points, const IndexOptions& options) {
  const std::shared_ptr<Session>& session = Session::of(context);
  const std::string request = fmt::format("an index, metric {}", static_cast<int>(options.metric));
  state_ = session->call(request, [&](const JobContext& job) {
    InputArray given = InputArray::of_points(*session, points, "points");
    given.require_rows();
    InputArray kept{nullptr, given.own_rows, given.location};
    kept.array = std::holds_alternative<View>(points) ? copy_own_share(job, std::move(given))
                                                      : as_coordinates(std::move(given.array));
    return std::make_shared<State>(State{session, options.metric, std::move(kept)});
  });
}

NeighborResult NeighborIndex::search(const Input& queries, const SearchOptions& options) const {
  return state_->search(&queries, options.k);
}

NeighborResult NeighborIndex::search_self(const SearchOptions& options) const {
  return state_->search(nullptr, options.k);
}

}  // namespace rankwise
