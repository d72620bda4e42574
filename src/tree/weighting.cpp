#include "src/tree/weighting.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/tree/logs.hpp"

namespace rankwise::tree {
namespace {

constexpr int weight_bits = 62;

/// As scikit-learn does, by the numbers of rows that `is_used`.
template <class IsUsed>
void balance(std::vector<double>& weights, const std::vector<uint32_t>& labels, int64_t classes,
             IsUsed is_used) {
  std::vector<double> counts(classes);
  for (size_t row = 0; row < labels.size(); ++row) counts[labels[row]] += is_used(row) ? 1 : 0;
  const double rows = std::reduce(counts.begin(), counts.end());
  const auto present = static_cast<double>(classes - std::ranges::count(counts, 0));
  for (size_t row = 0; row < labels.size(); ++row) {
    if (is_used(row)) weights[row] *= rows / (present * counts[labels[row]]);
  }
}

}  // namespace

Weighting::Weighting(const JobContext& context, const Problem& problem, const RowAnswers& answers,
                     std::vector<double> given, bool balances_classes, std::optional<int64_t> held_out)
    : rows_{.weighty_rows = problem.rows}, total_(problem.rows) {
  uint64_t most = problem.rows;
  if (!given.empty() || balances_classes || held_out) {
    given.resize(problem.rows, 1);
    for (int64_t row = held_out.value_or(problem.rows); row < problem.rows; row += problem.folds)
      given[row] = 0;
    if (balances_classes) {
      balance(given, context.stream().download(answers.labels.span()), problem.classes, [&](size_t row) {
        return !held_out || static_cast<int64_t>(row) % problem.folds != *held_out;
      });
    }
    if (std::ranges::max(given) == 0)
      throw bad_input("only the rows of fold {} have any weight", held_out.value_or(0)) |
          Remedy{"folds", "change {}"};
    most = make_whole(context.device, given, problem.has_bootstrap());
  }
  is_wide_ = most > most_rows;
  if (!uses_entropy(problem.rules.criterion)) return;
  const auto tabled = std::min<uint64_t>(most, std::max<int64_t>(rows_.weighty_rows, 1 << Logs::least_bits));
  is_wide_ = most > tabled;
  logs_ = make_logs(context.device, static_cast<int64_t>(tabled));
}

Growth Weighting::growth(const Problem& problem, const Samples& samples) const {
  Rules rules = problem.rules;
  rules.min_leaf_weight =
      static_cast<uint64_t>(std::ceil(problem.min_weight_fraction_leaf * static_cast<double>(total_)));
  return {rules,    problem.columns(),
          samples,  rows_.unit,
          is_wide_, {logs_.span().address(), static_cast<uint64_t>(logs_.span().size() - 1)}};
}

// Other than whole weights go on the finest power-of-two grid that has room for them, and then lose their
// common factor, so that few different ones often become small.
uint64_t Weighting::make_whole(Device& device, const std::vector<double>& weights, bool has_bootstrap) {
  std::vector<uint32_t> weighty;
  for (uint32_t row = 0; row < weights.size(); ++row) {
    if (weights[row] > 0) weighty.push_back(row);
  }
  const int room = weight_bits - static_cast<int>(std::bit_width(weighty.size())) -
                   std::ilogb(std::ranges::max(weights)) - 1;
  const bool are_whole =
      room >= 0 && std::ranges::all_of(weights, [](double weight) { return weight == std::trunc(weight); });
  std::vector<uint64_t> wholes(weights.size());
  uint64_t factor = are_whole ? 1 : 0;
  for (const uint32_t row : weighty) {
    wholes[row] = std::max<int64_t>(std::llround(std::ldexp(weights[row], are_whole ? 0 : room)), 1);
    if (factor != 1) factor = std::gcd(factor, wholes[row]);
  }
  for (size_t row = 0; factor > 1 && row < wholes.size(); ++row) wholes[row] /= factor;

  of_rows_ = {device, wholes};
  if (weighty.size() < weights.size()) weighty_ = {device, weighty};
  rows_ = {of_rows_.span().address(), weighty_.span().address(), std::ssize(weighty),
           are_whole ? 1 : std::ldexp(static_cast<double>(factor), -room)};
  total_ = std::reduce(wholes.begin(), wholes.end());
  return has_bootstrap ? std::ranges::max(wholes) * weighty.size() : total_;
}

}  // namespace rankwise::tree
