#include "src/cli/knn_predictions.hpp"

#include <nlohmann/json.hpp>

namespace rankwise::cli {

Predictions::Predictions(const Invocation& invocation, const KnnInput& input, bool classifies) {
  const auto phase = invocation.world().timings().during(Phase::read);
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
  if (truth != nullptr) true_numbers_.emplace(invocation, *truth, truth == &labels);
}

IndexOptions Predictions::index_options(DistanceMetric metric) const {
  if (classes_) return {.metric = metric, .label = *source_, .classes = classes_->count()};
  return {.metric = metric, .target = *source_};
}

void Predictions::add(Range queries, const void* values) {
  if (true_classes_)
    true_classes_->add(queries.begin, std::span(static_cast<const int64_t*>(values), queries.size()));
  if (true_numbers_) true_numbers_->add(std::span(static_cast<const double*>(values), queries.size()));
}

void Predictions::end_round() {
  if (true_numbers_) true_numbers_->end_round();
}

void Predictions::score(Json& result) const {
  if (true_classes_) true_classes_->score(result);
  if (true_numbers_) true_numbers_->score(result);
}

}  // namespace rankwise::cli
