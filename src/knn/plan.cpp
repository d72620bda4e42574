#include "src/knn/plan.hpp"

#include "kernels/runtime/error.hpp"
#include "src/core/base/logger.hpp"

namespace rankwise::knn {
namespace {

// A rank's workspace is at most this and half its shard.
constexpr int64_t fixed_workspace = int64_t{256} << 20;
constexpr int64_t most_bytes_of_queries = int64_t{2} << 30;
// More queries at once would be no faster while the rows stay on the device. A tree costs more to prepare.
constexpr int64_t ample_queries = 1 << 14;
constexpr int64_t ample_queries_for_tree = 1 << 22;

/// What a batch of queries takes: as stored and widened, with lists, and a rank's share of the outcome.
struct BatchCost {
  int64_t each;
  int64_t for_uneven_shares;

  BatchCost(const Problem& problem, int ranks) {
    const int64_t list = problem.list_length() * int64_t{sizeof(Neighbour)};
    const int64_t of_owner = ranks == 1 ? list : (ranks + 1) * list;
    each = problem.width * (problem.query_type.bytes + 8) + list + ceil_div(of_owner, ranks);
    for_uneven_shares = (ranks == 1 ? 0 : of_owner) + int64_t{sizeof(SearchErrors)};
  }
  int64_t operator()(int64_t queries) const { return queries * each + for_uneven_shares; }
};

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

Problem Problem::of(const Array::Description& data, const Array::Description* queries, DistanceMetric metric,
                    int64_t k) {
  const Array::Description& asked = queries != nullptr ? *queries : data;
  const Problem problem{.metric = kernel_metric(metric),
                        .takes_roots = metric == DistanceMetric::euclidean,
                        .k = k,
                        .width = data.shape[1],
                        .rows = Range{0, data.shape[0]}.shifted(data.axes.front().first),
                        .data_type = data.type,
                        .queries = asked.shape[0],
                        .query_type = asked.type,
                        .is_self_join = queries == nullptr};
  if (k > problem.rows.size() - (problem.is_self_join ? 1 : 0)) {
    throw bad_input("{} are asked for, but {} has only {}{}", counted(k, "neighbour"), data.label,
                    counted(problem.rows.size(), "row"),
                    problem.is_self_join ? ", and a row is not its own neighbour" : "") |
        Remedy{"k", "lower {}"};
  }
  return problem;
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
      return count * terms * (3e-9 + 5e-11 * asked) + asked * listed * (terms + 100) * 5e-9;
    case Method::scan: return count * asked * terms * 7e-10;
    default: return count * asked * (terms * 7e-10 + 5e-8);
  }
}

Plan Plan::make(const Problem& problem, int ranks, int64_t memory) {
  const SearchShape shape = problem.shape();
  const BatchCost batch_bytes(problem, ranks);
  const int64_t row_bytes = problem.width * problem.data_type.bytes;
  const int64_t shard_rows = ceil_div(problem.rows.size(), ranks);
  const int64_t shard_bytes = shard_rows * row_bytes;
  const int64_t plain_workspace = least_workspace(choose_method(shape, 1, 0), shape);
  if (const int64_t least = batch_bytes(1) + row_bytes + plain_workspace; least > memory) {
    throw out_of_resources("{} of a query of {} need {} on a rank, which has {}",
                           counted(problem.k, "neighbour"), counted(problem.width, "coordinate"),
                           readable_bytes(least), readable_bytes(memory)) |
        more_memory();
  }

  // Queries take up to a quarter, and the workspace up to half of the rest.
  // A tree is built for each batch, so there the batches must grow with the rows.
  const int64_t repaying_a_tree =
      choose_method(shape, problem.queries, memory) == Method::tree ? shard_rows / 2 + 1 : 0;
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
  const int64_t offered = std::min(fixed_workspace + shard_bytes / 2, keeps_shard ? beside_shard : rest / 2);
  const int64_t workspace = std::clamp(offered, plain_workspace, rest - row_bytes);
  const int64_t rows = std::min(shard_rows, (rest - workspace) / row_bytes);
  const Method method = choose_method(shape, queries, workspace);
  if (rows == shard_rows)
    queries = std::min(
        queries, method == Method::tree ? std::max(ample_queries_for_tree, repaying_a_tree) : ample_queries);
  queries = ceil_div(problem.queries, ceil_div(problem.queries, queries));
  return {method, shard_rows, rows, queries, workspace, batch_bytes(queries) + rows * row_bytes + workspace};
}

std::string Plan::describe() const {
  return fmt::format(
      "method: {}\na rank has up to {}, {}; queries go {} at a time\na rank holds at most {}\n",
      method_names[static_cast<size_t>(method)], counted(shard_rows, "row"),
      rows_at_once == shard_rows ? "which stay in memory" : fmt::format("read {} at a time", rows_at_once),
      queries_at_once, readable_bytes(bytes));
}

}  // namespace rankwise::knn
