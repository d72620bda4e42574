#include "src/knn/saved_lists.hpp"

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

}  // namespace

void SavedLists::write(Stream& stream, RowLog& log, const Found& found) const {
  for (const Range some : pieces_of(found, k)) {
    auto neighbours = stream.download(found.neighbours.slice(places_of(found, some, k)));
    auto distances = stream.download(found.distances.slice(places_of(found, some, k)));
    log.write(rows.begin + some.begin, {as_lists(neighbours, k), as_lists(distances, k)});
  }
}

void SavedLists::replay(const SearchSetting& setting, Checkpointer& checkpoint, int64_t at_once,
                        const std::function<void(Found)>& take) const {
  const JobContext& context = setting.context;
  Progress progress(context.logger, "writing");
  const auto schedule = Schedule::in_order({0, rows.size()}, at_once, context.world.size());
  for (int64_t batch = 0; batch < schedule.batches; ++batch) {
    const Range own = schedule.share(batch, context.world.rank());
    Found found{own, {context.device, own.size() * k}, {context.device, own.size() * k}};
    for (const Range some : pieces_of(found, k)) {
      std::vector<int64_t> neighbours(some.size() * k);
      std::vector<double> distances(some.size() * k);
      checkpoint.read(rows.begin + some.begin, {as_lists(neighbours, k), as_lists(distances, k)});
      if (!std::ranges::all_of(neighbours, [&](int64_t row) { return setting.problem.rows.contains(row); }))
        throw checkpoint.damaged("a neighbour is no row of the data");
      context.stream().upload(found.neighbours.slice(places_of(found, some, k)), neighbours.data());
      context.stream().upload(found.distances.slice(places_of(found, some, k)), distances.data());
    }
    context.world.agree();
    checkpoint.offer_stop();
    take(std::move(found));
    progress.update(batch + 1, schedule.batches);
  }
}

void find_saved_neighbours(const SearchSetting& setting, const OpenQueries& queries, Checkpointer& checkpoint,
                           const std::function<void(Found)>& take) {
  const JobContext& context = setting.context;
  const SavedLists saved{{0, setting.problem.queries}, setting.problem.k};
  RowLog log(checkpoint, context.logger, saved.rows.end, saved.row_bytes(), "queries");
  const int64_t at_once = setting.plan.queries_in_a_step(context, setting.problem, seconds_between_saves);
  const auto save = [&](const Found& found) {
    saved.write(context.stream(), log, found);
    log.end_step(context.world.all_gather(found.queries.end).back());
  };
  if (const Range to_do = log.rows_to_do(); !to_do.empty())
    find_neighbours(setting, queries, Schedule::in_order(to_do, at_once, context.world.size()), save);
  saved.replay(setting, checkpoint, setting.plan.queries_at_once, take);
}

}  // namespace rankwise::knn
