#include "src/knn/saved_lists.hpp"

#include <numeric>

namespace rankwise::knn {
namespace {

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

/// A run can stop only between batches, so they are cut to some seconds, unless most of the time would then
/// go into what each batch repeats: reading the shard if it does not stay in memory, and preparing it.
int64_t queries_in_a_step(const JobContext& context, const Problem& problem, const Plan& plan) {
  constexpr double step_seconds = 5;
  constexpr double cores_to_match_a_gpu = 1000;
  constexpr double bytes_read_per_second = 1e9;
  const std::vector<int> threads = context.world.all_gather(context.stream().threads());
  const double cores = context.device.is_gpu() ? cores_to_match_a_gpu * context.world.size()
                                               : std::accumulate(threads.begin(), threads.end(), 0);
  const int64_t bytes_read =
      plan.rows_at_once < plan.shard_rows ? plan.shard_rows * problem.width * problem.data_type.bytes : 0;
  const auto seconds_for = [&](int64_t queries) {
    return problem.core_seconds(plan.method, queries) / cores +
           static_cast<double>(bytes_read) / bytes_read_per_second;
  };
  const double longest =
      (plan.keeps_trees ? step_seconds + seconds_for(0) : std::max(step_seconds, 5 * seconds_for(0)));
  int64_t queries = plan.queries_at_once;
  while (queries > 1 && seconds_for(queries / 2) > longest) queries /= 2;
  return queries;
}

}  // namespace

void save_neighbours(const JobContext& context, const Problem& problem, Plan plan, const PointSource& data,
                     const OpenQueries& queries, Checkpointer& checkpoint) {
  const int64_t k = problem.k;
  RowLog log(checkpoint, context.logger, problem.queries, k * int64_t{sizeof(int64_t) + sizeof(double)},
             "queries");
  plan.queries_at_once = queries_in_a_step(context, problem, plan);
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
