#include "src/knn/recall.hpp"

#include <numeric>

#include "kernels/knn/lists.hpp"

namespace rankwise::knn {

Recall::Recall(Session& session, const Input& answers, const Problem& problem) : k_(problem.k) {
  InputArray given = InputArray::of_points(session, answers, "recall");
  const Array::Description array = given.description();
  if (array.shape[0] != problem.queries || array.shape[1] < k_) {
    throw bad_input("{} has {} x {} answers, and recall needs {} x {} or more", array.label, array.shape[0],
                    array.shape[1], problem.queries, k_);
  }
  const Box first_k{{0, problem.queries}, {0, k_}};
  if (array.is_confined) given.gather(session, {first_k});
  const ArrayPointer numbers = widened(std::move(given.array), type_of<double>);
  for (const double row : read_values<double>(*numbers, first_k, session.threads())) {
    const bool is_row = row >= static_cast<double>(problem.rows.begin) &&
                        row < static_cast<double>(problem.rows.end) && row == std::floor(row);
    if (!is_row && row != -1) {
      throw bad_input("{}, row {}: {} is no row of the data, which has {}-{}; -1 stands for no answer",
                      array.label, array.row_number(std::ssize(rows_) / k_), row, problem.rows.begin,
                      problem.rows.end - 1);
    }
    rows_.push_back(static_cast<int64_t>(row));
  }
#pragma omp parallel for num_threads(session.threads())
  for (int64_t query = 0; query < problem.queries; ++query) {
    const auto [first, last] = std::pair(rows_.begin() + query * k_, rows_.begin() + (query + 1) * k_);
    std::sort(first, last);
    std::fill(std::unique(first, last), last, -1);
    if (problem.is_self_join) std::replace(first, last, problem.first_own_row() + query, int64_t{-1});
  }
}

void Recall::note(Stream& stream, const Found& found) {
  const std::vector<double> distances = stream.download(found.distances.span());
  for (int64_t index = 0; index < found.queries.size(); ++index)
    own_.push_back({found.queries.begin + index, distances[(index + 1) * k_ - 1]});
}

double Recall::measure(const SearchSetting& setting, const OpenQueries& open) const {
  const JobContext& context = setting.context;
  Stream& stream = context.stream();
  std::vector<double> farthest(setting.problem.queries);
  for (const auto [query, distance] : context.world.all_gather_joined(own_)) farthest[query] = distance;
  const SharedQueries shared(setting, open);
  int64_t hits = 0;
  for (const Range queries : Range{0, setting.problem.queries}.pieces(setting.plan.queries_at_once)) {
    const Buffer<int64_t> rows(context.device, queries.size() * k_);
    const Buffer<double> limits(context.device, queries.size());
    const Buffer<int64_t> counts(context.device, queries.size());
    stream.upload(rows.span(), &rows_[queries.begin * k_]);
    stream.upload(limits.span(), &farthest[queries.begin]);
    stream.zero(counts.span().as<std::byte>());
    shared.with(queries, [&](const Search& search) {
      shared.in_pieces(search, [&](const Search& piece) {
        count_near_rows(stream, piece, {rows.span().address(), queries.size(), k_}, limits.span().address(),
                        setting.problem.reading, counts.span().address());
      });
    });
    for (const int64_t count : stream.download(counts.span())) hits += count;
  }
  const std::vector<int64_t> of_ranks = context.world.all_gather(hits);
  return static_cast<double>(std::reduce(of_ranks.begin(), of_ranks.end())) /
         static_cast<double>(rows_.size());
}

}  // namespace rankwise::knn
