#include "src/core/row_exchange.hpp"
#include "src/knn/batch_search.hpp"
#include "src/knn/lists.hpp"

namespace rankwise::knn {
namespace {

/// A rank has all queries of the batch, its own first.
class ShardSearch : SearchSetting {
 public:
  ShardSearch(const SearchSetting& setting, const Batch& batch)
      : SearchSetting(setting),
        batch_(batch),
        own_{0, batch.own.rows()},
        to_all_{std::vector(batch.shares.size(), own_), places_of_shares()},
        others_{own_.end, std::ranges::max(to_all_.received, {}, &Range::end).end},
        queries_(context.device, others_.end, problem.width),
        best_(context.device, others_.end, problem.list_length()) {}

  void run() {
    const int64_t first_query = batch_.shares[context.world.rank()].begin;
    begin_lists(context.stream(), Points::of(batch_.own), first_query, largest(), queries_.all().slice(own_),
                best_.all().slice(own_), errors);
    if (plan.shares_limits) {
      fetch_other_queries([&] { search(own_, false); });
      share_limits();
      search(others_, true);
    } else {
      if (context.world.size() > 1) fetch_other_queries([] {});
      search({0, others_.end}, false);
    }
    if (context.world.size() > 1) merge_own_lists();
    read_out_lists(context.stream(), best_.all().slice(own_), nullptr, problem.first_own_row() + first_query,
                   problem.reading, batch_.answers);
  }

 private:
  std::vector<Range> places_of_shares() const {
    std::vector<int64_t> sizes(batch_.shares.size());
    std::ranges::transform(batch_.shares, sizes.begin(), &Range::size);
    std::swap(sizes.front(), sizes[context.world.rank()]);
    std::vector<Range> places = ranges_of_sizes(sizes);
    std::swap(places.front(), places[context.world.rank()]);
    return places;
  }

  void fetch_other_queries(const std::function<void()>& meanwhile) const {
    const BlockBuffer stored(context.device, batch_.own.type(), others_.end, problem.width);
    to_all_.run_beside(context, batch_.own, stored.block(), meanwhile);
    begin_lists(context.stream(), Points::of(stored.block().slice(others_)), 0, largest(),
                queries_.all().slice(others_), best_.all().slice(others_), nullptr);
  }

  void search(Range queries, bool has_limits) const {
    const Range shard = own_shard();
    for (const Range rows : shard.even_pieces(plan.rows_at_once)) {
      batch_.tell_progress(rows.begin - shard.begin);
      const Search search{problem.metric,
                          largest(),
                          Points::of(data.fetch(rows)),
                          problem.rows.begin + rows.begin,
                          {queries_.all().address(), others_.end, problem.width},
                          best_.all(),
                          errors,
                          has_limits || rows.begin > shard.begin};
      run_search(context.device, plan.method, search.of_queries(queries), plan.workspace);
    }
  }

  /// No shard need offer a row that is farther than all that the query's owner has found.
  void share_limits() const {
    const Lists<double> limits(context.device, others_.end, 1);
    take_limits(context.stream(), best_.all().slice(own_), limits.all().address());
    context.world.agree();
    to_all_.run(context, limits.block(), limits.block());
    limit_lists(context.stream(), limits.all().slice(others_).address(), best_.all().slice(others_));
  }

  /// Leaves them at the start of `best_`.
  void merge_own_lists() {
    const int ranks = context.world.size();
    const RowExchange to_owners{to_all_.received, ranges_of_sizes(std::vector(ranks, own_.end))};
    const Lists<Neighbour> received(context.device, ranks * own_.end, problem.list_length());
    context.world.agree();
    to_owners.run(context, best_.block(), received.block());
    Lists<Neighbour> spare(context.device, own_.end, problem.list_length());
    for (int rank = 1; rank < ranks; ++rank) {
      merge_lists(context.stream(), rank == 1 ? received.all().slice(own_) : best_.all().slice(own_),
                  received.all().slice(to_owners.received[rank]), spare.all().slice(own_));
      std::swap(best_, spare);
    }
  }

  const Batch& batch_;
  Range own_;
  RowExchange to_all_;
  Range others_;
  Lists<double> queries_;
  Lists<Neighbour> best_;
};

}  // namespace

BatchSearch search_in_shards(const SearchSetting& setting) {
  return [&setting](const Batch& batch) { ShardSearch(setting, batch).run(); };
}

}  // namespace rankwise::knn
