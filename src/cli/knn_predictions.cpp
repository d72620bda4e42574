#include "src/cli/knn_predictions.hpp"

#include <cstring>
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
    if (truth != nullptr) true_classes_.emplace(logger_, threads, *classes_, *truth);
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

void Predictions::add(const void* values, int64_t count) {
  const auto take = [&](const auto* first) { fresh_.insert(fresh_.end(), first, first + count); };
  return classes_ ? take(static_cast<const int64_t*>(values)) : take(static_cast<const double*>(values));
}

void Predictions::gather() {
  const std::vector<double> all = world_.all_gather_joined(std::exchange(fresh_, {}));
  if (world_.is_root()) predicted_.insert(predicted_.end(), all.begin(), all.end());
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
  logger_.notice(fmt::format("root mean square error: {:.6g}", rmse));
}

}  // namespace rankwise::cli
