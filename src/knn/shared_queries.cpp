#include "src/knn/shared_queries.hpp"

#include "comm/partition.hpp"
#include "kernels/knn/lists.hpp"

namespace rankwise::knn {

SharedQueries::SharedQueries(const SearchSetting& setting, const OpenQueries& open)
    : setting_(setting), points_(open({share(setting.context.world.rank())})) {}

Range SharedQueries::share(int rank) const {
  return Partition(setting_.problem.queries, setting_.context.world.size()).share(rank);
}

void SharedQueries::with(Range queries, const std::function<void(const Search&)>& body) const {
  const JobContext& context = setting_.context;
  const Problem& problem = setting_.problem;
  const BlockBuffer widened(context.device, type_of<double>, queries.size(), problem.width);
  const Block& all = widened.block();
  std::vector<Range> bytes(context.world.size());
  for (int rank = 0; rank < context.world.size(); ++rank) {
    const Range some = share(rank).within(queries);
    if (some.empty()) continue;
    const Range places = some.shifted(-queries.begin);
    bytes[rank] = {places.begin * all.row_bytes(), places.end * all.row_bytes()};
    if (rank == context.world.rank())
      begin_lists(context.stream(), Points::of(points_.fetch(some)), some.begin, setting_.largest(),
                  all.slice(places).as<double>(), {nullptr, some.size(), 0}, setting_.errors);
  }
  context.world.agree();
  context.transport.all_gather(context.stream(), all.bytes(), bytes);
  body({problem.metric,
        setting_.largest(),
        {nullptr, problem.data_type, 0, problem.width},
        0,
        all.as<const double>(),
        {nullptr, queries.size(), 0},
        setting_.errors,
        true});
}

void SharedQueries::in_pieces(Search search, const std::function<void(const Search&)>& body) const {
  for (const Range rows : setting_.own_shard().even_pieces(setting_.plan.rows_at_once)) {
    search.data = Points::of(setting_.data.fetch(rows));
    search.first_row = setting_.problem.rows.begin + rows.begin;
    body(search);
  }
}

}  // namespace rankwise::knn
