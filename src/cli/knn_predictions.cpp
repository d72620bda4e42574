#include "src/cli/knn_predictions.hpp"

#include <nlohmann/json.hpp>

namespace rankwise::cli {
namespace {

void refuse_infinite(const io::KeyArray& source, const std::vector<double>& numbers) {
  const auto flawed = std::ranges::find_if(numbers, [](double number) { return std::isinf(number); });
  if (flawed == numbers.end()) return;
  const Array::Description& description = source.array->description();
  throw bad_input("{}, row {}: the target is infinite; correct it or drop the row", description.label,
                  description.axes.front().number(flawed - numbers.begin()));
}

}  // namespace

Predictions::Predictions(const Invocation& invocation, const KnnInput& input, bool classifies)
    : world_(invocation.world()), logger_(invocation.logger()) {
  const auto phase = world_.timings().during(Phase::read);
  const int threads = invocation.threads();
  const io::KeyArray& labels = input.labels.value();
  const Array::Description& given = labels.array->description();
  const io::KeyArray* const truth = input.truth ? &*input.truth : input.queries ? nullptr : &labels;
  if (classifies) {
    source_ = classes_.emplace(labels, threads).as_source();
    if (truth != nullptr) true_classes_.emplace(invocation, *classes_, *truth);
    return;
  }
  targets_ = io::read_numbers(labels, threads);
  source_ = std::make_unique<io::ColumnSource<double>>(
      std::ssize(targets_), [this](int64_t row) { return targets_[row]; }, io::names_of(given));
  if (truth == nullptr) return;
  true_numbers_ = io::read_numbers(*truth, threads);
  refuse_infinite(*truth, true_numbers_);
  if (truth == &labels) return;  // A missing one is refused as a target.
  tell_of_missing_truth(logger_, *truth, std::ranges::count_if(true_numbers_, [](double answer) {
                          return std::isnan(answer);
                        }));
}

IndexOptions Predictions::index_options(DistanceMetric metric) const {
  if (classes_) return {.metric = metric, .label = *source_, .classes = classes_->count()};
  return {.metric = metric, .target = *source_};
}

void Predictions::add(Range queries, const void* values) {
  if (true_classes_)
    true_classes_->add(queries.begin, std::span(static_cast<const int64_t*>(values), queries.size()));
  if (!true_numbers_.empty())
    std::copy_n(static_cast<const double*>(values), queries.size(), std::back_inserter(fresh_));
}

// The squares are added in the order of the queries, so their sum is the same on any number of ranks.
void Predictions::end_round() {
  if (true_numbers_.empty()) return;
  for (const double predicted : world_.all_gather_joined(std::exchange(fresh_, {}))) {
    const double truth = true_numbers_[scored_++];
    if (std::isnan(truth)) continue;
    const long double error = static_cast<long double>(predicted) - truth;
    ++known_;
    squares_ += error * error;
  }
}

void Predictions::score(Json& result) const {
  if (true_classes_) true_classes_->score(result);
  if (known_ == 0) return;
  const auto rmse = static_cast<double>(std::sqrt(squares_ / known_));
  result["rmse"] = rmse;
  logger_.notice(fmt::format("root mean square error: {:.6g}", rmse));
}

}  // namespace rankwise::cli
