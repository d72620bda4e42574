#include "src/knn/plan.hpp"

#include <numeric>

#include "comm/partition.hpp"
#include "kernels/knn/tree.hpp"
#include "kernels/runtime/error.hpp"
#include "src/core/base/logger.hpp"
#include "src/knn/borders.hpp"

namespace rankwise::knn {
namespace {

// A rank's workspace is at most this and half its shard, unless lists are long.
constexpr int64_t fixed_workspace = int64_t{256} << 20;
constexpr int64_t most_bytes_of_queries = int64_t{2} << 30;
// More queries at once would be no faster while the rows stay on the device. Queries that go through a tree
// together share more of its nodes.
constexpr int64_t ample_queries = 1 << 14;
constexpr int64_t ample_queries_for_tree = 1 << 22;
// Sharing limits codes a shard twice, which a batch repays if it has a query for so many rows.
constexpr int64_t most_rows_per_query_for_limits = 64;

/// What a batch of queries takes: as stored and widened, with lists and limits, and a rank's share of them as
/// read, merged and answered.
struct BatchCost {
  int64_t each;
  int64_t for_uneven_shares;

  BatchCost(const Problem& problem, int ranks) {
    const int64_t list = problem.list_length() * int64_t{sizeof(Neighbour)};
    const int64_t stored = problem.query_bytes();
    const int64_t of_owner = ranks == 1 ? list : (ranks + 2) * list + stored;
    each = stored + problem.width * 8 + list + ceil_div(of_owner, ranks);
    for_uneven_shares = (ranks == 1 ? 0 : of_owner) + int64_t{sizeof(SearchErrors)};
  }
  int64_t operator()(int64_t queries) const { return queries * each + for_uneven_shares; }
};

/// None if trees over all of a rank's points do not fit beside a fair number of queries.
std::optional<Plan> plan_regions(const Problem& problem, int ranks, int64_t memory) {
  const int64_t shard_rows = problem.longest_shard(ranks);
  const int64_t row_bytes = problem.row_bytes();
  const int64_t numbered_row = ranks == 1 ? 0 : row_bytes + 8;
  const int64_t region_rows = ranks == 1 ? shard_rows : shard_rows + shard_rows / 4 + 64;
  const int64_t kept = shard_rows * row_bytes + region_rows * KdTree::bytes_per_row(problem.width) +
                       Borders::bytes(ranks, shard_rows, problem.width) + 4 * sort_scratch_bytes(0);
  const int64_t for_planting = region_rows * (Ordering::bytes_per_item + 2 * numbered_row);

  // A region takes half as many queries again as a rank brings, and half of those may go visiting.
  const int64_t list = problem.list_length() * int64_t{sizeof(Neighbour)};
  const int64_t stored = problem.query_bytes();
  const int64_t guest = 8 * problem.width + list + Ordering::bytes_per_item;
  const int64_t each = stored + list + (ranks == 1 ? guest : 4 * (stored + guest));
  const int64_t spare_guests = ranks == 1 ? 0 : 2 * ranks;
  const int64_t own = ceil_div(problem.queries, ranks);
  const int64_t share = std::min({own, std::max(ample_queries_for_tree, shard_rows / 2 + 1),
                                  (memory - kept) / 4 * 3 / each - spare_guests});
  if (problem.rows.size() < ranks || kept + for_planting > memory || share < std::min<int64_t>(own, 256))
    return std::nullopt;
  const int64_t even_share = ceil_div(own, ceil_div(own, share));
  return Plan{.method = Method::tree,
              .shard_rows = shard_rows,
              .rows_at_once = shard_rows,
              .queries_at_once = even_share * ranks,
              .workspace = 0,
              .bytes = kept + std::max(for_planting, (even_share + spare_guests) * each),
              .keeps_trees = true,
              .most_guests = even_share + even_share / 2 + spare_guests};
}

bool are_nearly_even(const std::vector<Range>& shards) {
  return std::ranges::all_of(shards, [&](Range rows) {
    const int64_t even = shards.back().end / std::ssize(shards);
    return !rows.empty() && std::abs(rows.size() - even) <= even / 8;
  });
}

Metric kernel_metric(DistanceMetric metric) {
  switch (metric) {
    case DistanceMetric::manhattan: return Metric::manhattan;
    case DistanceMetric::chebyshev: return Metric::chebyshev;
    case DistanceMetric::cosine: return Metric::cosine;
    case DistanceMetric::dot: return Metric::dot;
    default: return Metric::squares;
  }
}

}  // namespace

Problem Problem::of(const Array::Description& data, const Array::Description* queries, const Space& space,
                    const SearchOptions& options) {
  const Array::Description& asked = queries != nullptr ? *queries : data;
  const auto [first, end] = options.query_rows.value_or(std::pair(0, asked.shape[0]));
  if (first < 0 || end < first || end > asked.shape[0])
    throw wrong_usage("{} has {}, and {}:{} are not among them", asked.label, counted(asked.shape[0], "row"),
                      first, end) |
        Remedy{"query_rows", "correct {}"};
  const auto stored_bytes = [&](const Array::Description& array) {
    return space.maps(array) ? space.columns * space.stored_type(array).bytes : 0;
  };
  const int64_t k = options.radius ? 1 : options.k;
  Problem problem{.metric = kernel_metric(space.metric),
                  .reading = space.is_globe()                            ? Reading::arc
                             : space.metric == DistanceMetric::euclidean ? Reading::root
                                                                         : Reading::as_it_is,
                  .k = k,
                  .width = space.width(),
                  .rows = Range{0, data.shape[0]}.shifted(data.axes.front().first),
                  .data_type = space.searched_type(data),
                  .queries = end - first,
                  .query_type = space.searched_type(asked),
                  .is_self_join = queries == nullptr,
                  .shards = are_nearly_even(data.shards) ? data.shards : std::vector<Range>(),
                  .first_query = first,
                  .stored_row_bytes = stored_bytes(data),
                  .stored_query_bytes = stored_bytes(asked)};
  if (!options.radius && k > problem.rows.size() - (problem.is_self_join ? 1 : 0)) {
    throw bad_input("{} are asked for, but {} has only {}{}", counted(k, "neighbour"), data.label,
                    counted(problem.rows.size(), "row"),
                    problem.is_self_join ? ", and a row is not its own neighbour" : "") |
        Remedy{"k", "lower {}"};
  }
  return problem;
}

Range Problem::shard(int rank, int ranks) const {
  return shards.empty() ? Partition(rows.size(), ranks).share(rank) : shards[rank];
}

int64_t Problem::longest_shard(int ranks) const {
  return shards.empty() ? ceil_div(rows.size(), ranks) : std::ranges::max(shards, {}, &Range::size).size();
}

Problem Problem::of_one_shard(int ranks) const {
  Problem part = *this;
  part.rows = {0, longest_shard(ranks)};
  part.shards.clear();
  return part;
}

double Problem::core_seconds() const {
  return core_seconds(choose_method(shape(), queries, std::numeric_limits<int64_t>::max()), queries);
}

double Problem::core_seconds(Method method, int64_t batch) const {
  const auto [count, asked, terms, listed] =
      std::array{static_cast<double>(rows.size()), static_cast<double>(batch), static_cast<double>(width),
                 static_cast<double>(k)};
  switch (method) {
    case Method::tree: return 4e-7 * count + asked * (listed + 10) * 3e-8 * std::exp2(terms - 1);
    case Method::filter:
      return count * terms * (3e-9 + 4e-11 * asked) + asked * listed * (terms + 100) * 5e-9;
    case Method::scan: return count * asked * terms * 7e-10;
    default: return count * asked * (terms * 7e-10 + 5e-8);
  }
}

Plan Plan::make(const Problem& problem, int ranks, int64_t memory, int64_t set_aside) {
  const SearchShape shape = problem.shape();
  const BatchCost batch_bytes(problem, ranks);
  const int64_t row_bytes = problem.row_bytes();
  const int64_t shard_rows = problem.longest_shard(ranks);
  const int64_t shard_bytes = shard_rows * row_bytes;
  const int64_t plain_workspace = least_workspace(choose_method(shape, 1, 0), shape);
  if (const int64_t least = batch_bytes(1) + row_bytes + plain_workspace + set_aside; least > memory) {
    throw out_of_resources("{} of a query of {} need {} on a rank, which has {}",
                           counted(problem.k, "neighbour"), counted(problem.width, "coordinate"),
                           readable_bytes(least), readable_bytes(memory)) |
        more_memory();
  }

  memory -= set_aside;
  const bool suits_tree = choose_method(shape, problem.queries, memory) == Method::tree ||
                          (problem.has_trees && suits(Method::tree, shape));
  if (auto in_regions = suits_tree ? plan_regions(problem, ranks, memory) : std::nullopt) {
    in_regions->bytes += set_aside;
    return *in_regions;
  }

  // Queries take up to a quarter, and the workspace up to half of the rest.
  // A tree is built for each batch, so there the batches must grow with the rows.
  const int64_t repaying_a_tree = suits_tree ? shard_rows / 2 + 1 : 0;
  const int64_t ample_bytes =
      std::max(most_bytes_of_queries, batch_bytes(std::min(repaying_a_tree, memory / batch_bytes.each)));
  const int64_t for_queries =
      std::min({memory / 4, ample_bytes, memory - row_bytes - plain_workspace}) - batch_bytes(0);
  int64_t queries = std::clamp<int64_t>(for_queries / batch_bytes.each, 1, problem.queries);
  const int64_t rest = memory - batch_bytes(queries);
  const int64_t beside_shard = rest - shard_bytes;
  const bool keeps_shard =
      beside_shard >= rest / 4 && choose_method(shape, queries, beside_shard) ==
                                      choose_method(shape, queries, std::max(beside_shard, rest / 2));
  const int64_t useful =
      std::max(fixed_workspace, workspace_for_long_lists(shape, queries)) + shard_bytes / 2;
  const int64_t offered = std::min(useful, keeps_shard ? beside_shard : rest / 2);
  const int64_t workspace = std::clamp(offered, plain_workspace, rest - row_bytes);
  const int64_t rows = std::min(shard_rows, (rest - workspace) / row_bytes);
  const Method method = choose_method(shape, queries, workspace);
  const bool shares_limits =
      ranks > 1 && method == Method::filter && rows == shard_rows &&
      std::min(queries, ranks * ample_queries) * most_rows_per_query_for_limits >= rows;
  if (rows == shard_rows && method != Method::tree)
    queries = std::min(queries, (shares_limits ? 4 * ranks : 1) * ample_queries);
  queries = ceil_div(problem.queries, ceil_div(problem.queries, queries));
  return {method,       shard_rows, rows,
          queries,      workspace,  batch_bytes(queries) + rows * row_bytes + workspace + set_aside,
          shares_limits};
}

int64_t Plan::queries_in_a_step(const JobContext& context, const Problem& problem,
                                double step_seconds) const {
  constexpr double cores_to_match_a_gpu = 1000;
  constexpr double bytes_read_per_second = 1e9;
  const std::vector<int> threads = context.world.all_gather(context.stream().threads());
  const double cores = context.device.is_gpu() ? cores_to_match_a_gpu * context.world.size()
                                               : std::accumulate(threads.begin(), threads.end(), 0);
  const int64_t bytes_read =
      rows_at_once < shard_rows ? shard_rows * problem.width * problem.data_type.bytes : 0;
  const auto seconds_for = [&](int64_t queries) {
    return problem.core_seconds(method, queries) / cores +
           static_cast<double>(bytes_read) / bytes_read_per_second;
  };
  const double longest =
      (keeps_trees ? step_seconds + seconds_for(0) : std::max(step_seconds, 5 * seconds_for(0)));
  int64_t queries = queries_at_once;
  while (queries > 1 && seconds_for(queries / 2) > longest) queries /= 2;
  return queries;
}

std::string Plan::describe() const {
  return fmt::format(
      "method: {}\na rank has up to {}, {}; queries go {} at a time\na rank holds at most {}\n",
      method_names[static_cast<size_t>(method)], counted(shard_rows, "row"),
      rows_at_once == shard_rows ? "which stay in memory" : fmt::format("read {} at a time", rows_at_once),
      queries_at_once, readable_bytes(bytes));
}

}  // namespace rankwise::knn
