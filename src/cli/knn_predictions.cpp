#include "src/cli/knn_predictions.hpp"

#include <nlohmann/json.hpp>

namespace rankwise::cli {

Predictions::Predictions(const Invocation& invocation, const KnnInput& input, bool classifies) {
  const auto phase = invocation.world().timings().during(Phase::read);
  const int threads = invocation.threads();
  const io::KeyArray& labels = input.labels.value();
  const Array::Description& given = labels.array->description();
  if (classifies) {
    source_ = classes_.emplace(labels, threads).as_source();
    if (input.truth) score.classes.emplace(invocation, *classes_, *input.truth);
    return;
  }
  targets_ = io::read_numbers(labels, threads);
  source_ = std::make_unique<io::ColumnSource<double>>(
      std::ssize(targets_), [this](int64_t row) { return targets_[row]; }, io::names_of(given));
  if (input.truth)
    score.numbers.emplace(invocation, *input.truth,
                          input.is_self_join && !invocation.arguments().has("truth"));
}

void Predictions::add_to(IndexOptions& options) const {
  (classes_ ? options.label : options.target) = *source_;
  if (classes_) options.classes = classes_->count();
}

void Score::add(Range queries, const void* values) {
  if (classes) classes->add(queries.begin, std::span(static_cast<const int64_t*>(values), queries.size()));
  if (numbers) numbers->add(std::span(static_cast<const double*>(values), queries.size()));
}

void Score::end_round() {
  if (numbers) numbers->end_round();
}

std::optional<double> Score::figure() const {
  return classes ? classes->accuracy() : numbers ? numbers->error() : std::nullopt;
}

void Score::report(Json& result) const {
  if (classes) classes->score(result);
  if (numbers) numbers->score(result);
}

}  // namespace rankwise::cli
