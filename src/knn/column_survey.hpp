// What scaling and categories need to know of the columns of all ranks' points.
#pragma once

#include "rankwise/types.hpp"
#include "src/core/base/array.hpp"
#include "src/core/base/session.hpp"

namespace rankwise::knn {

struct ColumnFigures {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  double mean = 0;  ///< This and the next are from exact sums, and only for standard scaling.
  double deviation = 0;
};

struct ColumnSurvey {
  std::vector<ColumnFigures> figures;
  std::vector<std::vector<double>> categories;  ///< In ascending order, for the columns that have such.

  /// Collective. `points` are of a type that `Points` takes. What is not finite is passed over.
  static ColumnSurvey of(Session& session, Array& points, const std::vector<bool>& is_categorical,
                         Scaling scale);
};

}  // namespace rankwise::knn
