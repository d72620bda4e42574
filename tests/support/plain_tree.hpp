// A tree grown the slow and obvious way: every split of every node is made and scored afresh.
#pragma once

#include <cmath>
#include <deque>
#include <set>

#include "src/tree/grow.hpp"

namespace rankwise::testing {

struct LabelledTable {
  tree::Problem problem;
  std::vector<double> cells;
  std::vector<uint32_t> labels;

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
  explicit PlainTree(const LabelledTable& table) : table_(table), rules_(table.problem.rules) {
    for (int64_t count = 0; count <= table.problem.rows; ++count)
      weights_.push_back(count * plain_log(count));
  }

  Tree grow() const {
    Tree grown{table_.problem.classes, {}, {none}, {}};
    Rows all(table_.problem.rows);
    std::iota(all.begin(), all.end(), 0);
    for (std::deque<std::pair<Rows, int64_t>> waiting{{all, 0}}; !waiting.empty(); waiting.pop_front()) {
      const auto& [rows, depth] = waiting.front();
      const std::vector<int64_t> counts = count(rows);
      grown.counts.insert(grown.counts.end(), counts.begin(), counts.end());
      const bool is_open = depth < rules_.max_depth && std::ssize(rows) >= rules_.min_samples_split &&
                           std::ranges::max(counts) < std::ssize(rows);
      Way best = is_open ? best_way(rows) : Way{};
      if (!best.children.empty()) best.node.first_child = std::ssize(grown.values);
      best.node.children = std::ssize(best.children);
      grown.nodes.push_back(best.node);
      best.values.resize(best.children.size(), none);
      grown.values.insert(grown.values.end(), best.values.begin(), best.values.end());
      for (const Rows& child : best.children) waiting.emplace_back(child, depth + 1);
    }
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

  std::vector<int64_t> count(const Rows& rows) const {
    std::vector<int64_t> counts(table_.problem.classes);
    for (const int64_t row : rows) ++counts[table_.labels[row]];
    return counts;
  }

  int64_t information(const Rows& rows) const {
    int64_t sum = weights_[rows.size()];
    for (const int64_t each : count(rows)) sum -= weights_[each];
    return sum;
  }

  Fraction gain_of(const Rows& rows, const std::vector<Rows>& children) const {
    Fraction gain{rules_.criterion == tree::Criterion::gini ? 0 : information(rows)};
    for (const Rows& child : children) {
      if (rules_.criterion != tree::Criterion::gini) {
        gain.top -= information(child);
        continue;
      }
      int64_t squares = 0;
      for (const int64_t each : count(child)) squares += each * each;
      gain = {gain.top * std::ssize(child) + squares * gain.bottom, gain.bottom * std::ssize(child)};
    }
    return gain;
  }

  /// Tries them in the order in which ties are won.
  Way best_of_column(const Rows& rows, int64_t column) const {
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
        way.node.missing = way.children[0].size() > way.children[1].size() ? 0 : 1;
      way.gain = gain_of(rows, way.children);
      if (best.children.empty() || way.gain > best.gain) best = std::move(way);
    };

    if (rules_.algorithm == tree::Algorithm::id3) {
      attempt({{column, 0, 0, has_missing ? std::ssize(values) : -1}, {}, {values.begin(), values.end()}, {}},
              values.size() + (has_missing ? 1 : 0),
              [&](double value) { return std::distance(values.begin(), values.find(value)); });
      return best;
    }
    const bool is_category = table_.problem.are_categories[column] != 0;
    for (const double low : values) {
      const auto next = values.upper_bound(low);
      if (!is_category && next == values.end()) break;
      for (int64_t missing = 1; missing >= (has_missing ? 0 : 1); --missing) {
        attempt({{column, 0, 0, missing, is_category ? low : (low + *next) / 2}, {}, {}, {}}, 2,
                [&](double value) { return (is_category ? value == low : value <= low) ? 0 : 1; });
      }
    }
    attempt({{column, 0, 0, 1}, {}, {}, {}}, 2, [](double /*value*/) { return 0; });
    return best;
  }

  Way best_way(const Rows& rows) const {
    std::vector<Way> ways;
    int128 total = 0;
    for (int64_t column = 0; column < table_.problem.columns(); ++column) {
      Way way = best_of_column(rows, column);
      total += way.gain.top;
      if (!way.children.empty()) ways.push_back(std::move(way));
    }
    Way best;
    for (Way& way : ways) {
      if (rules_.algorithm == tree::Algorithm::id3 && way.gain.top <= 0) continue;
      if (rules_.criterion == tree::Criterion::gain_ratio) {
        if (way.gain.top * std::ssize(ways) < total) continue;
        way.gain.bottom = weights_[rows.size()];
        for (const Rows& child : way.children) way.gain.bottom -= weights_[child.size()];
      }
      if (best.children.empty() || way.gain > best.gain) best = way;
    }
    return best;
  }

  const LabelledTable& table_;
  tree::Rules rules_;
  std::vector<int64_t> weights_;
};

}  // namespace rankwise::testing
