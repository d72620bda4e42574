#include "src/cli/knn_predictions.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

namespace rankwise::cli {
namespace {

void require_finite(const io::KeyArray& source, const std::vector<double>& numbers, bool may_be_missing) {
  const auto flawed = std::ranges::find_if(
      numbers, [&](double number) { return may_be_missing ? std::isinf(number) : !std::isfinite(number); });
  if (flawed == numbers.end()) return;
  const Array::Description& description = source.array->description();
  throw bad_input("{}, row {}: the target is {}; correct it or drop the row", description.label,
                  description.axes.front().number(flawed - numbers.begin()),
                  std::isinf(*flawed) ? "infinite" : "missing");
}

}  // namespace

Predictions::Predictions(const JobContext& context, const KnnInput& input, bool classifies,
                         knn::Weighting weighting)
    : context_(context), weighting_(weighting), first_row_(input.data->description().axes.front().first) {
  const auto phase = context.during(Phase::read);
  const int threads = context.stream().threads();
  const io::KeyArray& labels = input.labels.value();
  const io::KeyArray* const truth = input.truth ? &*input.truth : input.queries ? nullptr : &labels;
  if (classifies) {
    classes_.emplace(labels, threads);
    if (truth != nullptr) true_classes_.emplace(context, *classes_, *truth);
    return;
  }
  targets_ = io::read_numbers(labels, threads);
  require_finite(labels, targets_, false);
  if (truth == nullptr) return;
  true_numbers_ = io::read_numbers(*truth, threads);
  require_finite(*truth, true_numbers_, true);
  tell_of_missing_truth(context.logger, *truth, std::ranges::count_if(true_numbers_, [](double answer) {
                          return std::isnan(answer);
                        }));
}

std::vector<double> Predictions::add(const NeighbourLists& lists, bool wants_probabilities) {
  const int64_t count = lists.queries.size();
  const int64_t class_count = classes_ ? classes_->count() : 0;
  const int64_t pitch = wants_probabilities ? class_count : 0;
  std::vector<double> probabilities(count * pitch);
  fresh_.resize(fresh_.size() + count);
  const std::span predicted = std::span(fresh_).last(count);
#pragma omp parallel num_threads(context_.stream().threads())
  {
    std::vector<double> tally(class_count);
#pragma omp for
    for (int64_t query = 0; query < count; ++query) {
      const knn::Votes votes(std::span(lists.rows).subspan(query * lists.k, lists.k),
                             std::span(lists.distances).subspan(query * lists.k, lists.k), weighting_);
      const auto class_of = [&](int64_t row) { return classes()->of_row(row - first_row_); };
      predicted[query] = classes_
                             ? static_cast<double>(votes.elect(
                                   class_of, tally, std::span(probabilities).subspan(query * pitch, pitch)))
                             : votes.mean([&](int64_t row) { return targets_[row - first_row_]; });
    }
  }
  return probabilities;
}

void Predictions::gather() {
  const std::vector<double> all = context_.world.all_gather_joined(std::exchange(fresh_, {}));
  if (context_.world.is_root()) predicted_.insert(predicted_.end(), all.begin(), all.end());
}

Column Predictions::column(const Axis& queries) const {
  if (predicted_.empty()) return {};
  std::vector<double> all(predicted_.size() + queries.empty_rows.size(),
                          classes_ ? io::Classes::unlabelled : std::nan(""));
  for (int64_t query = 0; query < std::ssize(predicted_); ++query)
    all[queries.number(query) - queries.first] = predicted_[query];
  return classes_ ? classes_->name({all.begin(), all.end()}) : all;
}

void Predictions::score(Json& result) const {
  if (true_classes_) true_classes_->score({predicted_.begin(), predicted_.end()}, result);
  int64_t known = 0;
  long double squares = 0;
  for (size_t query = 0; query < std::min(true_numbers_.size(), predicted_.size()); ++query) {
    if (std::isnan(true_numbers_[query])) continue;
    const long double error = static_cast<long double>(predicted_[query]) - true_numbers_[query];
    ++known;
    squares += error * error;
  }
  if (known == 0) return;
  const auto rmse = static_cast<double>(std::sqrt(squares / known));
  result["rmse"] = rmse;
  context_.logger.notice(fmt::format("root mean square error: {:.6g}", rmse));
}

}  // namespace rankwise::cli
