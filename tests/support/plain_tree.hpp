// A tree grown the slow and obvious way: every split of every node is made and scored afresh.
#pragma once

#include <cmath>
#include <deque>
#include <numeric>
#include <set>

#include "src/tree/problem.hpp"

namespace rankwise::testing {

struct LabelledTable {
  tree::Problem problem;
  std::vector<double> cells;
  std::vector<uint32_t> labels;      ///< In a regression they are the targets.
  std::vector<double> weights = {};  ///< Small and whole, or none.

  double at(int64_t row, int64_t column) const { return cells[row * problem.columns() + column]; }
};

inline int64_t plain_log(int64_t number) {
  int64_t sum = 0;
  for (int64_t factor = 2; number > 1; ++factor) {
    if (factor * factor > number) factor = number;
    for (; number % factor == 0; number /= factor) sum += std::llround(std::log2(1.0L * factor) * 0x1p32L);
  }
  return sum;
}

class PlainTree {
 public:
  /// The tree of that `number` in a forest.
  PlainTree(const LabelledTable& table, int64_t number)
      : table_(table), rules_(table.problem.rules), seeds_(table.problem.seeds({number, number + 1})) {
    const auto given = [&](int64_t row) {
      return table.weights.empty() ? 1 : std::llround(table.weights[row]);
    };
    Rows weighty;
    for (int64_t row = 0; row < table.problem.rows; ++row) {
      if (given(row) > 0) weighty.push_back(row);
    }
    weights_.resize(table.problem.rows);
    for (int64_t draw = 0; draw < std::ssize(weighty); ++draw) {
      const int64_t row =
          weighty[table.problem.has_bootstrap() ? below(seeds_.of_rows(0), draw, std::ssize(weighty)) : draw];
      weights_[row] += given(row);
    }
    for (int64_t count = 0, all = std::reduce(weights_.begin(), weights_.end()); count <= all; ++count)
      terms_.push_back(count * plain_log(count));
  }

  Tree grow() const {
    Tree grown{{}, {}, {none}};
    Rows all;
    for (int64_t row = 0; row < table_.problem.rows; ++row) {
      if (weights_[row] > 0) all.push_back(row);
    }
    for (std::deque<std::tuple<Rows, int64_t, uint64_t>> waiting{{all, 0, seeds_.of_root(0)}};
         !waiting.empty(); waiting.pop_front()) {
      const auto& [rows, depth, seed] = waiting.front();
      const bool is_open = depth < rules_.max_depth && std::ssize(rows) >= rules_.min_samples_split &&
                           std::ranges::max(count(rows)) < weight(rows);
      Way best = is_open ? best_way(rows, columns_to_try(rows, seed)) : Way{};
      best.node.first = best.children.empty() ? grown.outcomes.size() : grown.values.size();
      best.node.count = best.children.empty() ? add_outcomes(rows, grown.outcomes) : best.children.size();
      grown.nodes.push_back(best.node);
      best.values.resize(best.children.size(), none);
      grown.values.insert(grown.values.end(), best.values.begin(), best.values.end());
      for (int64_t branch = 0; const Rows& child : best.children)
        waiting.emplace_back(child, depth + 1, random_bits(seed, branch++));
    }
    if (rules_.algorithm == tree::Algorithm::cart) grown.values.clear();
    return grown;
  }

 private:
  using Rows = std::vector<int64_t>;
  static constexpr double none = std::numeric_limits<double>::quiet_NaN();

  struct Fraction {
    int128 top = 0;
    int128 bottom = 1;
    bool operator>(const Fraction& other) const { return top * other.bottom > other.top * bottom; }
  };

  struct Way {
    tree::Node node;
    std::vector<Rows> children;
    std::vector<double> values;
    Fraction gain;
  };

  static int64_t below(uint64_t seed, int64_t position, int64_t end) {
    return static_cast<int64_t>(uint128{random_bits(seed, position)} * end >> 64);
  }

  std::vector<int64_t> count(const Rows& rows) const {
    std::vector<int64_t> counts;
    for (const int64_t row : rows) {
      counts.resize(std::max<size_t>(counts.size(), table_.labels[row] + 1));
      counts[table_.labels[row]] += weights_[row];
    }
    return counts;
  }

  int64_t weight(const Rows& rows) const {
    return std::transform_reduce(rows.begin(), rows.end(), int64_t{0}, std::plus(),
                                 [&](int64_t row) { return weights_[row]; });
  }

  int64_t sum_of_targets(const Rows& rows) const {
    return std::transform_reduce(rows.begin(), rows.end(), int64_t{0}, std::plus(),
                                 [&](int64_t row) { return weights_[row] * table_.labels[row]; });
  }

  size_t add_outcomes(const Rows& rows, std::vector<TreeOutcome>& outcomes) const {
    const size_t before = outcomes.size();
    const auto all = static_cast<double>(weight(rows));
    if (rules_.is_regression()) outcomes.push_back({static_cast<double>(sum_of_targets(rows)) / all, all});
    for (double label = 0;
         const int64_t each : rules_.is_regression() ? std::vector<int64_t>() : count(rows)) {
      if (each > 0) outcomes.push_back({label, static_cast<double>(each)});
      ++label;
    }
    return outcomes.size() - before;
  }

  int64_t information(const Rows& rows) const {
    int64_t sum = terms_[weight(rows)];
    for (const int64_t each : count(rows)) sum -= terms_[each];
    return sum;
  }

  Fraction gain_of(const Rows& rows, const std::vector<Rows>& children) const {
    Fraction gain{tree::uses_entropy(rules_.criterion) ? information(rows) : 0};
    for (const Rows& child : children) {
      if (tree::uses_entropy(rules_.criterion)) {
        gain.top -= information(child);
        continue;
      }
      int64_t squares = 0;
      for (const int64_t each : rules_.is_regression() ? std::vector{sum_of_targets(child)} : count(child))
        squares += each * each;
      gain = {gain.top * weight(child) + squares * gain.bottom, gain.bottom * weight(child)};
    }
    return gain;
  }

  std::vector<int64_t> columns_to_try(const Rows& rows, uint64_t seed) const {
    const int64_t columns = table_.problem.columns();
    std::vector<int64_t> drawn;
    std::pair<uint64_t, int64_t> other{0, -1};
    for (int64_t column = 0, left = std::min(rules_.max_features, columns); column < columns; ++column) {
      const bool is_drawn = below(~seed, column, columns - column) < left;
      left -= is_drawn ? 1 : 0;
      const double first = table_.at(rows.front(), column);
      const auto is_alike = [&](int64_t row) {
        return std::isnan(first) ? std::isnan(table_.at(row, column)) : table_.at(row, column) == first;
      };
      if (std::ranges::all_of(rows, is_alike)) continue;
      if (is_drawn) drawn.push_back(column);
      other = std::max(other, {random_bits(~seed, columns + column) >> 32, column});
    }
    return drawn.empty() && other.second >= 0 ? std::vector{other.second} : drawn;
  }

  /// Tries them in the order in which ties are won.
  Way best_of_column(const Rows& rows, int32_t column) const {
    std::set<double> values;
    bool has_missing = false;
    for (const int64_t row : rows) {
      has_missing = has_missing || std::isnan(table_.at(row, column));
      if (!std::isnan(table_.at(row, column))) values.insert(table_.at(row, column) + 0.0);
    }
    Way best;
    const auto attempt = [&](Way way, size_t children, auto child_of_value) {
      way.children.resize(children);
      for (const int64_t row : rows) {
        const double value = table_.at(row, column);
        way.children[std::isnan(value) ? way.node.missing : child_of_value(value)].push_back(row);
      }
      const auto is_small = [&](const Rows& child) { return std::ssize(child) < rules_.min_samples_leaf; };
      if (children < 2 || std::ranges::any_of(way.children, is_small)) return;
      if (!has_missing && rules_.algorithm == tree::Algorithm::cart)
        way.node.missing = weight(way.children[0]) > weight(way.children[1]) ? 0 : 1;
      way.gain = gain_of(rows, way.children);
      if (best.children.empty() || way.gain > best.gain) best = std::move(way);
    };

    if (rules_.algorithm == tree::Algorithm::id3) {
      attempt({{none, column, has_missing ? static_cast<int32_t>(values.size()) : -1},
               {},
               {values.begin(), values.end()},
               {}},
              values.size() + (has_missing ? 1 : 0),
              [&](double value) { return std::distance(values.begin(), values.find(value)); });
      return best;
    }
    const bool is_category = table_.problem.are_categories[column] != 0;
    for (const double low : values) {
      const auto next = values.upper_bound(low);
      if (!is_category && next == values.end()) break;
      for (int32_t missing = 1; missing >= (has_missing ? 0 : 1); --missing) {
        attempt({{is_category ? low : (low + *next) / 2, column, missing}, {}, {}, {}}, 2,
                [&](double value) { return (is_category ? value == low : value <= low) ? 0 : 1; });
      }
    }
    attempt({{none, column, 1}, {}, {}, {}}, 2, [](double /*value*/) { return 0; });
    return best;
  }

  Way best_way(const Rows& rows, const std::vector<int64_t>& columns) const {
    std::vector<Way> ways;
    int128 total = 0;
    for (const int64_t column : columns) {
      Way way = best_of_column(rows, static_cast<int32_t>(column));
      total += way.gain.top;
      if (!way.children.empty()) ways.push_back(std::move(way));
    }
    Way best;
    for (Way& way : ways) {
      if (rules_.algorithm == tree::Algorithm::id3 && way.gain.top <= 0) continue;
      if (rules_.criterion == tree::Criterion::gain_ratio) {
        if (way.gain.top * std::ssize(ways) < total) continue;
        way.gain.bottom = terms_[weight(rows)];
        for (const Rows& child : way.children) way.gain.bottom -= terms_[weight(child)];
      }
      if (best.children.empty() || way.gain > best.gain) best = way;
    }
    return best;
  }

  const LabelledTable& table_;
  tree::Rules rules_;
  tree::TreeSeeds seeds_;
  std::vector<int64_t> weights_;
  std::vector<int64_t> terms_;  ///< c log c
};

}  // namespace rankwise::testing
