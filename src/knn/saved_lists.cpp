#include "src/knn/saved_lists.hpp"

namespace rankwise::knn {
namespace {

constexpr double seconds_between_saves = 5;

/// Bounds the host memory through which lists pass.
std::vector<Range> pieces_of(const Found& found, int64_t k) {
  constexpr int64_t places_at_once = 1 << 20;
  return found.queries.pieces(ceil_div(places_at_once, k));
}

/// Where the lists of some queries lie.
Range places_of(const Found& found, Range queries, int64_t k) {
  return {(queries.begin - found.queries.begin) * k, (queries.end - found.queries.begin) * k};
}

template <class T>
Block as_lists(std::vector<T>& values, int64_t k) {
  return {Span(values.data(), std::ssize(values)).template as<std::byte>(), type_of<T>,
          std::ssize(values) / k, k};
}

}  // namespace

void save_neighbours(const JobContext& context, const Problem& problem, Plan plan, const PointSource& data,
                     const OpenQueries& queries, Checkpointer& checkpoint) {
  const int64_t k = problem.k;
  RowLog log(checkpoint, context.logger, problem.queries, k * int64_t{sizeof(int64_t) + sizeof(double)},
             "queries");
  plan.queries_at_once = plan.queries_in_a_step(context, problem, seconds_between_saves);
  const auto save = [&](const Found& found) {
    for (const Range some : pieces_of(found, k)) {
      auto neighbours = context.stream().download(found.neighbours.slice(places_of(found, some, k)));
      auto distances = context.stream().download(found.distances.slice(places_of(found, some, k)));
      log.write(some.begin, {as_lists(neighbours, k), as_lists(distances, k)});
    }
    log.end_step(context.world.all_gather(found.queries.end).back());
  };
  if (const Range to_do = log.rows_to_do(); !to_do.empty())
    find_neighbours(context, problem, plan, data, queries,
                    Schedule::in_order(to_do, plan.queries_at_once, context.world.size()), save);
}

void replay_neighbours(const JobContext& context, const Problem& problem, const Plan& plan,
                       Checkpointer& checkpoint, const std::function<void(Found)>& take) {
  const int64_t k = problem.k;
  Progress progress(context.logger, "writing");
  const auto schedule = Schedule::in_order({0, problem.queries}, plan.queries_at_once, context.world.size());
  for (int64_t batch = 0; batch < schedule.batches; ++batch) {
    const Range own = schedule.share(batch, context.world.rank());
    Found found{own, {context.device, own.size() * k}, {context.device, own.size() * k}};
    for (const Range some : pieces_of(found, k)) {
      std::vector<int64_t> neighbours(some.size() * k);
      std::vector<double> distances(some.size() * k);
      checkpoint.read(some.begin, {as_lists(neighbours, k), as_lists(distances, k)});
      if (!std::ranges::all_of(neighbours, [&](int64_t row) { return problem.rows.contains(row); }))
        throw checkpoint.damaged("a neighbour is no row of the data");
      context.stream().upload(found.neighbours.slice(places_of(found, some, k)), neighbours.data());
      context.stream().upload(found.distances.slice(places_of(found, some, k)), distances.data());
    }
    context.world.agree();
    take(std::move(found));
    progress.update(batch + 1, schedule.batches);
  }
}

}  // namespace rankwise::knn
