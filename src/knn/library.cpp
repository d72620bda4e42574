// rankwise/neighbors.hpp.
#include <fmt/ranges.h>

#include "comm/partition.hpp"
#include "rankwise/error.hpp"
#include "rankwise/neighbors.hpp"
#include "src/core/library/input_array.hpp"
#include "src/knn/search_call.hpp"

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
ArrayPointer copy_own_share(Session& session, InputArray points, const knn::Space& space) {
  const JobContext context = session.context();
  const Partition shares(points.rows(), context.world.size());
  const Box own = points.box_of(shares.share(context.world.rank()));
  points.gather(session, {own});
  const ArrayPointer coordinates = space.as_stored(std::move(points.array));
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

struct NeighborIndex::State : knn::Index {
  std::weak_ptr<Session> session;

  /// Without `queries`, the points are such.
  NeighborResult search(const Input* queries, const SearchOptions& options, Sink* sink) {
    const std::shared_ptr<Session> held = session.lock();
    if (!held) throw InputError("the context of this index is gone");
    const Shape& shape = points.description().shape;
    const std::string request = fmt::format(
        "search{} of {} x {}, metric {}, {}, weights {}, probabilities {}, queries {}, recall {}",
        queries != nullptr ? "" : "_self", shape[0], shape[1], static_cast<int>(space.metric),
        options.radius ? fmt::format("radius = {}", *options.radius) : fmt::format("k = {}", options.k),
        static_cast<int>(options.weights), options.probabilities,
        options.query_rows.value_or(std::pair(-1, -1)), options.recall.has_value());
    return held->call(request, [&] {
      check(options);
      const auto open = [&] {
        return queries != nullptr ? open_queries(*held, *queries) : points_as_queries(*held);
      };
      return knn::search_index(*held, *this, open, queries == nullptr, options, sink);
    });
  }

  void check(const SearchOptions& options) const {
    if (options.k < 1) throw wrong_usage("{} neighbours are asked for", options.k) | Remedy{"k", "raise {}"};
    if (options.radius && (known.predicts() || options.recall))
      throw wrong_usage("{} needs a number of neighbours", options.recall ? "recall" : "a prediction") |
          Remedy{"radius", "leave out {}"};
    if (options.radius && !(*options.radius >= (space.metric == DistanceMetric::dot ? -HUGE_VAL : 0)))
      throw wrong_usage("{} is no distance", *options.radius) | Remedy{"radius", "correct {}"};
    if (options.probabilities && known.labels.classes.empty())
      throw wrong_usage("the index has no labels") | Remedy{"probabilities", "unset {}"};
    if (space.metric == DistanceMetric::dot && options.weights == NeighborWeights::distance)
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
};

NeighborIndex::NeighborIndex(Context& context, const Input& points, const IndexOptions& options) {
  const std::shared_ptr<Session>& session = Session::of(context);
  const std::string request =
      fmt::format("an index, metric {}, label {}, target {}, classes {}, scale {}, categorical {}",
                  static_cast<int>(options.metric), options.label.has_value(), options.target.has_value(),
                  options.classes.value_or(0), static_cast<int>(options.scale), options.categorical);
  state_ = session->call(request, [&] {
    InputArray given = InputArray::of_points(*session, points, "points");
    given.require_rows();
    knn::Space space = knn::Space::of(options, given.description());
    knn::Known known = knn::Known::read(*session, options, given);
    InputArray kept{nullptr, given.own_rows, given.location};
    const bool is_copied =
        std::holds_alternative<View>(points) && !(options.borrow && session->world().size() == 1);
    kept.array = is_copied ? copy_own_share(*session, std::move(given), space)
                           : space.as_stored(std::move(given.array));
    space.fit(*session, options, *kept.array);
    return std::make_shared<State>(
        State{{std::move(space), std::move(kept), std::move(known), is_copied}, session});
  });
}

NeighborResult NeighborIndex::search(const Input& queries, const SearchOptions& options, Sink* sink) const {
  return state_->search(&queries, options, sink);
}

NeighborResult NeighborIndex::search_self(const SearchOptions& options, Sink* sink) const {
  return state_->search(nullptr, options, sink);
}

NeighborResult NeighborIndex::vote(std::span<const int64_t> neighbors, std::span<const double> distances,
                                   int64_t length, const SearchOptions& options) const {
  const Array::Description& points = state_->points.description();
  const Range rows = Range{0, points.shape[0]}.shifted(points.axes.front().first);
  if (!state_->known.predicts()) throw InputError("the index has no labels or targets");
  if (options.k < 1 || options.k > length || neighbors.size() != distances.size() ||
      std::ssize(neighbors) % length != 0 ||
      !std::ranges::all_of(neighbors, [&](int64_t row) { return rows.contains(row); }))
    throw InputError(fmt::format("these are not lists of {} or more neighbours from this index", options.k));
  const std::shared_ptr<Session> held = state_->session.lock();
  return state_->known.predict(neighbors, distances, length, rows.begin, options, held ? held->threads() : 1);
}

const std::vector<int64_t>& NeighborIndex::classes() const { return state_->known.labels.classes; }

}  // namespace rankwise
