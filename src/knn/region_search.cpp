#include "src/core/row_exchange.hpp"
#include "src/knn/batch_search.hpp"
#include "src/knn/lists.hpp"

namespace rankwise::knn {
namespace {

/// Collective. `try_part` does some of this rank's items, or declines on all ranks, which then halve theirs.
void in_parts_that_fit(int64_t items, const std::function<bool(Range)>& try_part) {
  for (std::vector<Range> to_do{{0, items}}; !to_do.empty();) {
    const Range part = to_do.back();
    to_do.pop_back();
    const int64_t middle = (part.begin + part.end) / 2;
    if (!try_part(part)) to_do.insert(to_do.end(), {{middle, part.end}, {part.begin, middle}});
  }
}

/// Queries and their lists, on the rank that searches for them.
struct Guests {
  Lists<double> queries;
  Lists<Neighbour> best;

  Guests(const SearchSetting& setting, int64_t count)
      : queries(setting.context.device, count, setting.problem.width),
        best(setting.context.device, count, setting.problem.list_length()) {}
};

class RegionSearch : SearchSetting {
 public:
  explicit RegionSearch(const SearchSetting& setting) : SearchSetting(setting), trees_(trees(true)) {}

  void answer(const Batch& batch) const {
    const int64_t first_query = batch.shares[context.world.rank()].begin;
    if (!trees_->borders) {
      const Guests own(*this, batch.own.rows());
      begin_lists(context.stream(), Points::of(batch.own), first_query, largest(), own.queries.all(),
                  own.best.all(), errors);
      walk(own);
      return read_out_lists(context.stream(), own.best.all(), nullptr, problem.first_own_row() + first_query,
                            problem.reading, batch.answers);
    }
    note_flaws(context.stream(), Points::of(batch.own), first_query, largest(), &errors->query);
    const Device::Unplanned unplanned(context.device, "a batch of queries");
    in_parts_that_fit(batch.own.rows(), [&](Range part) {
      return try_to_answer(batch.own.slice(part), first_query + part.begin,
                           {batch.answers.neighbours.slice(part), batch.answers.distances.slice(part)});
    });
  }

 private:
  Regions regions() const { return trees_->borders.value().regions(); }

  Search search_of(const Guests& guests) const {
    const Matrix<double> queries = guests.queries.all();
    return {problem.metric,
            largest(),
            {nullptr, problem.data_type, 0, problem.width},
            0,
            {queries.address(), queries.rows(), queries.columns()},
            guests.best.all(),
            errors};
  }

  void walk(const Guests& guests) const {
    for (const KdTree& tree : trees_->all) tree.search(context.device, search_of(guests));
  }

  bool try_to_answer(const Block& own, int64_t first_query, Answers answers) const {
    Device& device = context.device;
    Ordering order(device, own.rows());
    const RowExchange to_regions = RowExchange::planned(
        context.world, sort_by_region(device, regions(), Points::of(own), first_query, order));
    if (to_regions.most_rows > plan.most_guests) return false;

    const BlockBuffer sorted(device, own.type(), own.rows(), problem.width);
    const BlockBuffer arrived(device, own.type(), to_regions.received.back().end, problem.width);
    const Guests guests(*this, arrived.block().rows());
    const Lists<Neighbour> returned(device, own.rows(), problem.list_length());
    gather_points(context.stream(), Points::of(own), order, sorted.block().bytes().address(), 0, nullptr);
    context.world.agree();
    to_regions.run(context, sorted.block(), arrived.block());
    begin_lists(context.stream(), Points::of(arrived.block()), 0, largest(), guests.queries.all(),
                guests.best.all(), nullptr);
    walk(guests);
    in_parts_that_fit(arrived.block().rows(),
                      [&](Range part) { return try_to_visit(search_of(guests).of_queries(part)); });
    to_regions.reversed().run(context, guests.best.block(), returned.block());
    read_out_lists(context.stream(), returned.all(), order.items(), problem.first_own_row() + first_query,
                   problem.reading, answers);
    return true;
  }

  /// Completes the lists of queries that have been through the trees of their own region.
  bool try_to_visit(const Search& home) const {
    Device& device = context.device;
    Stream& stream = context.stream();
    const Visits visits{home, regions(), context.world.rank()};
    const Buffer<int64_t> counters(device, context.world.size());
    stream.zero(counters.span().as<std::byte>());
    count_visits(stream, visits, counters.span().address());
    const RowExchange to_hosts =
        RowExchange::planned(context.world, ranges_of_sizes(stream.download(counters.span())));
    if (to_hosts.most_rows > plan.most_visits()) return false;
    if (to_hosts.most_rows == 0) return true;

    std::vector<int64_t> starts(to_hosts.sent.size());
    std::ranges::transform(to_hosts.sent, starts.begin(), &Range::begin);
    stream.upload(counters.span(), starts.data());
    const auto [leaving, arriving] = std::pair(to_hosts.sent.back().end, to_hosts.received.back().end);
    const Guests travellers(*this, leaving);
    const Lists<double> limits(device, leaving, 1);
    const Buffer<int64_t> lists(device, leaving);
    const Guests visitors(*this, arriving);
    const Lists<double> their_limits(device, arriving, 1);
    list_visits(stream, visits, counters.span().address(), travellers.queries.all(), limits.all().address(),
                lists.span().address());
    context.world.agree();
    to_hosts.run(context, travellers.queries.block(), visitors.queries.block());
    to_hosts.run(context, limits.block(), their_limits.block());
    limit_lists(stream, their_limits.all().address(), visitors.best.all());
    walk(visitors);
    context.world.agree();
    to_hosts.reversed().run(context, visitors.best.block(), travellers.best.block());
    for (const Range some : to_hosts.sent)
      merge_visits(stream, home.best, lists.slice(some).address(), travellers.best.all().slice(some));
    return true;
  }

  std::shared_ptr<const Trees> trees_;
};

}  // namespace

BatchSearch search_in_regions(const SearchSetting& setting) {
  return [search = std::make_shared<RegionSearch>(setting)](const Batch& batch) { search->answer(batch); };
}

}  // namespace rankwise::knn
