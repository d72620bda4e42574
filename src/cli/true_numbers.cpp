#include "src/cli/true_numbers.hpp"

#include <nlohmann/json.hpp>

#include "src/cli/true_classes.hpp"

namespace rankwise::cli {

TrueNumbers::TrueNumbers(const Invocation& invocation, const io::KeyArray& truth, bool are_targets)
    : world_(invocation.world()),
      logger_(invocation.logger()),
      numbers_(io::read_numbers(truth, invocation.threads())) {
  if (const auto flawed = std::ranges::find_if(numbers_, [](double number) { return std::isinf(number); });
      flawed != numbers_.end()) {
    const Array::Description& description = truth.array->description();
    throw bad_input("{}, row {}: the target is infinite; correct it or drop the row", description.label,
                    description.axes.front().number(flawed - numbers_.begin()));
  }
  if (!are_targets)
    tell_of_missing_truth(logger_, truth,
                          std::ranges::count_if(numbers_, [](double number) { return std::isnan(number); }));
}

// The squares are added in the order of the rows, so their sum is the same on any number of ranks.
void TrueNumbers::end_round() {
  for (const double predicted : world_.all_gather_joined(std::exchange(fresh_, {}))) {
    const long double error = static_cast<long double>(predicted) - numbers_[scored_++];
    if (std::isnan(error)) continue;
    ++known_;
    squares_ += error * error;
  }
}

std::optional<double> TrueNumbers::error() const {
  return known_ > 0 ? std::optional(static_cast<double>(std::sqrt(squares_ / known_))) : std::nullopt;
}

void TrueNumbers::score(nlohmann::ordered_json& result) const {
  const std::optional<double> rmse = error();
  if (!rmse) return;
  result["rmse"] = *rmse;
  logger_.notice(fmt::format("root mean square error: {:.6g}", *rmse));
}

}  // namespace rankwise::cli
