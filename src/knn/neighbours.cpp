#include "src/knn/neighbours.hpp"

#include "comm/partition.hpp"
#include "kernels/knn/lists.hpp"

namespace rankwise::knn {
namespace {

template <class T>
class Lists {
 public:
  Lists(Device& device, int64_t count, int64_t length)
      : memory_(device, count * length), count_(count), length_(length) {}

  Matrix<T> all() const { return {memory_.span().address(), count_, length_}; }
  Bytes bytes(Range lists) const {
    return memory_.slice({lists.begin * length_, lists.end * length_}).template as<std::byte>();
  }

 private:
  Buffer<T> memory_;
  int64_t count_;
  int64_t length_;
};

class Finder {
 public:
  Finder(const JobContext& context, const Problem& problem, const Plan& plan, const PointSource& data,
         const PointSource& queries, int64_t first_query)
      : context_(context),
        problem_(problem),
        plan_(plan),
        data_(data),
        queries_(queries),
        first_query_(first_query),
        largest_(largest_coordinate(problem.metric, problem.width)),
        errors_(context.device, 1) {
    context.stream().zero(errors_.span().as<std::byte>());
  }

  /// So that a flaw in a late query is not found after hours, or after some answers were printed.
  void check_queries() {
    const Range own = Partition(problem_.queries, context_.world.size()).share(context_.world.rank());
    for (const Range batch : own.pieces(plan_.queries_at_once)) {
      const Lists<double> widened(context_.device, batch.size(), problem_.width);
      begin_batch(batch, widened, {context_.device, batch.size(), 0});
    }
    refuse_flaws();
  }

  Lists<Neighbour> search_shard(Range batch, Progress& progress) {
    const Lists<double> widened(context_.device, batch.size(), problem_.width);
    Lists<Neighbour> best(context_.device, batch.size(), problem_.list_length());
    begin_batch(batch, widened, best);
    const Range shard = Partition(problem_.rows.size(), context_.world.size()).share(context_.world.rank());
    for (const Range rows : shard.even_pieces(plan_.rows_at_once)) {
      progress.update(batch.begin - first_query_ + batch.size() * (rows.begin - shard.begin) / shard.size(),
                      problem_.queries - first_query_);
      const Search search{problem_.metric,
                          largest_,
                          Points::of(data_.fetch(rows)),
                          problem_.rows.begin + rows.begin,
                          {widened.all().address(), batch.size(), problem_.width},
                          best.all(),
                          errors_.span().address()};
      run_search(context_.device, plan_.method, search, plan_.workspace);
    }
    refuse_flaws();
    return best;
  }

  /// Every rank sends the lists of each share of the queries to its owner.
  Lists<Neighbour> merge_shares(Lists<Neighbour> best, const Partition& shares) const {
    const int ranks = context_.world.size();
    if (ranks == 1) return best;
    const int64_t own = shares.share(context_.world.rank()).size();
    std::vector<Lists<Neighbour>> received;
    std::vector<Bytes> sends;
    std::vector<Bytes> receives;
    for (int rank = 0; rank < ranks; ++rank) {
      sends.push_back(best.bytes(shares.share(rank)));
      receives.push_back(received.emplace_back(context_.device, own, problem_.list_length()).bytes({0, own}));
    }
    context_.transport.all_to_all(context_.stream(), sends, receives);
    Lists<Neighbour> spare(context_.device, own, problem_.list_length());
    for (int rank = 1; rank < ranks; ++rank) {
      merge_lists(context_.stream(), received.front().all(), received[rank].all(), spare.all());
      std::swap(received.front(), spare);
    }
    return std::move(received.front());
  }

  Found read_out(const Lists<Neighbour>& best, Range queries) const {
    const int64_t k = problem_.k;
    Found found{queries, {context_.device, queries.size() * k}, {context_.device, queries.size() * k}};
    read_out_lists(context_.stream(), best.all(), problem_.rows.begin + queries.begin, problem_.takes_roots,
                   {{found.neighbours.span().address(), queries.size(), k},
                    {found.distances.span().address(), queries.size(), k}});
    return found;
  }

 private:
  void begin_batch(Range batch, const Lists<double>& widened, const Lists<Neighbour>& best) const {
    begin_lists(context_.stream(), Points::of(queries_.fetch(batch)), batch.begin, largest_, widened.all(),
                best.all(), errors_.span().address());
  }

  Refusal describe_error(const PointSource& source, int64_t index) const {
    const Block stored = source.fetch({index, index + 1});
    const std::vector<std::byte> bytes = context_.stream().download(stored.bytes());
    const Points point{bytes.data(), stored.type(), 1, problem_.width};
    int64_t axis = 0;
    while (axis + 1 < problem_.width && std::fabs(point(0, axis)) <= largest_) ++axis;
    const double value = point(0, axis);
    const std::string flaw = std::isnan(value) ? "is missing; fill it in, or leave out the row or the column"
                             : std::isinf(value)
                                 ? "is infinite; correct it, or leave out the row or the column"
                                 : fmt::format(
                                       "is {}, and past {:.2g} a distance can overflow; "
                                       "correct it or scale the data",
                                       value, largest_);
    const Array::Description& array = source.array;
    const std::string place =
        array.names.column ? "column " + array.names.column(axis) : fmt::format("coordinate {}", axis);
    return bad_input("{}, row {}: {} {}", array.label, array.row_number(index), place, flaw);
  }

  void refuse_flaws() const {
    const SearchErrors errors = context_.stream().download(errors_.span()).front();
    if (errors.query && !problem_.is_self_join) throw describe_error(queries_, errors.query.row());
    if (errors.data) throw describe_error(data_, errors.data.row() - problem_.rows.begin);
    context_.world.agree();
    if (errors.bound)
      throw fault("{}, row {}: the filter's error bound did not hold on this device", data_.array.label,
                  errors.bound.row());
  }

  const JobContext& context_;
  const Problem& problem_;
  const Plan& plan_;
  const PointSource& data_;
  const PointSource& queries_;
  int64_t first_query_;
  double largest_;
  Buffer<SearchErrors> errors_;
};

}  // namespace

void find_neighbours(const JobContext& context, const Problem& problem, const Plan& plan,
                     const PointSource& data, const PointSource& queries,
                     const std::function<void(Found)>& take, int64_t first_query) {
  Finder finder(context, problem, plan, data, queries, first_query);
  if (first_query == 0 && plan.queries_at_once < problem.queries && !problem.is_self_join)
    finder.check_queries();
  Progress progress(context.logger, "neighbours");
  for (const Range batch : Range{first_query, problem.queries}.pieces(plan.queries_at_once)) {
    const Partition shares(batch.size(), context.world.size());
    const Lists<Neighbour> merged = finder.merge_shares(finder.search_shard(batch, progress), shares);
    take(finder.read_out(merged, shares.share(context.world.rank()).shifted(batch.begin)));
  }
}

}  // namespace rankwise::knn
