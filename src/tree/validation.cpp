#include "src/tree/validation.hpp"

#include <cmath>
#include <numeric>

#include "src/tree/pruning.hpp"

namespace rankwise::tree {
namespace {

// The squared errors of 2^31 rows have room above it.
constexpr double loss_unit = 0x1p-94;

/// The mean of a forest may lie a little outside its targets.
double spread_of(const RowAnswers& answers) {
  const double size = std::max(std::fabs(answers.lowest_target), std::fabs(answers.highest_target));
  return std::max(answers.highest_target - answers.lowest_target + size * 0x1p-32, 0x1p-1000);
}

}  // namespace

Validation::Validation(const JobContext& context, const TreeKind& kind, Array& points,
                       const RowAnswers& answers, std::span<const double> weights)
    : context_(context),
      kind_(kind),
      points_(points),
      answers_(answers),
      weights_(weights),
      per_spread_(std::ldexp(1, -std::ilogb(spread_of(answers)) - 1)) {}

std::vector<double> Validation::truths_of(Range rows) const {
  if (kind_.is_regression()) return context_.stream().download(answers_.targets.slice(rows));
  const std::vector<uint32_t> labels = context_.stream().download(answers_.labels.slice(rows));
  return {labels.begin(), labels.end()};
}

int128 Validation::loss_of(double guess, double truth) const {
  if (!kind_.is_regression()) return guess != truth ? 1 : 0;
  const double error = (guess - truth) * per_spread_;
  return static_cast<int128>(error * error / loss_unit);
}

Loss Validation::loss_of(const GrownTrees& trees, const Electorate& electorate) const {
  std::optional<NodeOutcomes> of_id3;
  if (kind_.algorithm == Algorithm::id3) of_id3.emplace(trees.on_host.front(), false);
  Loss own;
  Predictor(context_, kind_,
            of_id3 ? std::vector{PackView::of(trees.on_host.front(), &*of_id3)} : trees.views(), points_, {},
            electorate)
      .run([&](Range rows, const Votes& votes) {
        const std::vector<double> truths = truths_of(rows);
        const std::vector<int64_t> winners = context_.stream().download(Span(votes.winners, rows.size()));
        const std::vector<double> means =
            context_.stream().download(Span(votes.sums, kind_.is_regression() ? rows.size() : 0));
        for (int64_t row = 0; row < rows.size(); ++row) {
          if (winners[row] >= 0 && counts(rows.begin + row))
            own =
                own +
                Loss{loss_of(means.empty() ? static_cast<double>(winners[row]) : means[row], truths[row]), 1};
        }
      });
  const std::vector<Loss> all = context_.world.all_gather(own);
  return std::reduce(all.begin(), all.end());
}

// Pruning moves a row's end up to a node from that node's alpha on. So each node changes the loss of all
// alphas from there, by what its rows lose in it less what they lost in its children.
std::vector<Loss> Validation::losses_by_alpha(const Tree& tree, const Electorate& electorate,
                                              const std::vector<double>& alphas) const {
  const PruningPath path(tree, kind_);
  std::vector<int64_t> parents(tree.size());
  std::vector<double> guesses(tree.size());
  for (int64_t index = 0; index < tree.size(); ++index) {
    guesses[index] = path.outcomes().heaviest_of(index).value;
    const TreeNode& node = tree.nodes[index];
    if (!node.is_leaf()) std::fill_n(&parents[node.first], node.count, index);
  }

  std::vector<Loss> steps(alphas.size() + 1);
  std::vector<int128> changes(tree.size());
  const NodeOutcomes* const of_id3 = kind_.algorithm == Algorithm::id3 ? &path.outcomes() : nullptr;
  Predictor(context_, kind_, {PackView::of(tree, of_id3)}, points_, {.nodes = true}, electorate)
      .run([&](Range rows, const Votes& votes) {
        const std::vector<double> truths = truths_of(rows);
        const std::vector<uint32_t> voters = context_.stream().download(Span(votes.voters, rows.size()));
        const std::vector<int64_t> ends = context_.stream().download(Span(votes.ends, rows.size()));
        for (int64_t row = 0; row < rows.size(); ++row) {
          if (voters[row] == 0 || !counts(rows.begin + row)) continue;
          int128 loss = loss_of(guesses[ends[row]], truths[row]);
          steps.front() = steps.front() + Loss{loss, 1};
          for (int64_t node = ends[row]; node > 0;) {
            node = parents[node];
            const int128 below = std::exchange(loss, loss_of(guesses[node], truths[row]));
            changes[node] += loss - below;
          }
        }
      });
  const auto first_to_prune = std::ranges::upper_bound(alphas, 0.0);
  for (int64_t node = 0; node < tree.size(); ++node) {
    if (changes[node] != 0)
      steps[std::lower_bound(first_to_prune, alphas.end(), path.alpha_of(node)) - alphas.begin()].sum +=
          changes[node];
  }

  std::vector<Loss> losses(alphas.size());
  for (const std::vector<Loss>& of_rank : context_.world.all_gather_lists(steps))
    std::ranges::transform(losses, of_rank, losses.begin(), std::plus());
  std::partial_sum(losses.begin(), losses.end(), losses.begin());
  return losses;
}

std::optional<double> Validation::score(const Loss& loss) const {
  if (loss.rows == 0) return std::nullopt;
  const auto rows = static_cast<double>(loss.rows);
  if (!kind_.is_regression()) return static_cast<double>(loss.rows - loss.sum) / rows;
  return std::sqrt(static_cast<double>(loss.sum) * loss_unit / rows) / per_spread_;
}

}  // namespace rankwise::tree
