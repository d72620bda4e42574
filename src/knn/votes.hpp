// What a query's neighbours predict. Every sum runs in their order.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "rankwise/types.hpp"

namespace rankwise::knn {

class Votes {
 public:
  /// Neighbours so near that 1/d is infinite vote alone.
  Votes(std::span<const int64_t> rows, std::span<const double> distances, NeighborWeights weights)
      : rows_(rows),
        distances_(distances),
        is_uniform_(weights == NeighborWeights::uniform),
        has_exact_match_(std::isinf(1 / distances.front())),
        scale_(distances.front() < 0x1p-900 ? 0x1p-900 : 1) {}

  template <class Target>
  double mean(Target target_of_row) const {
    double sum = 0;
    for (size_t place = 0; place < rows_.size(); ++place) sum += weight(place) * target_of_row(rows_[place]);
    const double all = total();
    if (std::isfinite(sum / all)) return sum / all;
    // The sum has overflowed, which one of shares cannot.
    sum = 0;
    for (size_t place = 0; place < rows_.size(); ++place)
      sum += weight(place) / all * target_of_row(rows_[place]);
    return sum;
  }

  /// Returns the class with the most weight, and of equals the lowest. `tally` has a zero for each class, and
  /// is left so. Unless `probabilities` is empty, those of the classes with votes are written to it.
  template <class Class>
  int64_t elect(Class class_of_row, std::span<double> tally, std::span<double> probabilities) const {
    for (size_t place = 0; place < rows_.size(); ++place) tally[class_of_row(rows_[place])] += weight(place);
    const double all = total();
    int64_t winner = class_of_row(rows_.front());
    for (const int64_t row : rows_) {
      const int64_t rival = class_of_row(row);
      if (std::pair(tally[rival], winner) > std::pair(tally[winner], rival)) winner = rival;
      if (!probabilities.empty()) probabilities[rival] = tally[rival] / all;
    }
    for (const int64_t row : rows_) tally[class_of_row(row)] = 0;
    return winner;
  }

 private:
  double weight(size_t place) const {
    if (is_uniform_) return 1;
    const double inverse = 1 / distances_[place];
    return !has_exact_match_ ? inverse * scale_ : std::isinf(inverse) ? 1 : 0;
  }

  double total() const {
    double sum = 0;
    for (size_t place = 0; place < rows_.size(); ++place) sum += weight(place);
    return sum;
  }

  std::span<const int64_t> rows_;
  std::span<const double> distances_;
  bool is_uniform_;
  bool has_exact_match_;
  double scale_;  ///< Keeps the total of huge weights finite.
};

}  // namespace rankwise::knn
