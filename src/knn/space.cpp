#include "src/knn/space.hpp"

#include "src/knn/column_survey.hpp"

namespace rankwise::knn {
namespace {

/// A column that varies by no more than rounding could explain keeps its scale, as in scikit-learn.
MappedAxis scaled_axis(int64_t column, const ColumnFigures& figures, Scaling scale, int64_t rows) {
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  if (scale == Scaling::none) return {column, 0, 1};
  if (scale == Scaling::standard) {
    const bool varies = figures.deviation > static_cast<double>(rows) * epsilon * std::fabs(figures.mean);
    return {column, figures.mean, varies ? figures.deviation : 1};
  }
  const double range = figures.highest - figures.lowest;
  const bool varies = range > 10 * epsilon * std::max(-figures.lowest, figures.highest);
  return {column, figures.lowest, varies ? range : 1};
}

}  // namespace

Space Space::of(const IndexOptions& options, const Array::Description& points) {
  Space space{options.metric,
              points.shape[1],
              {},
              options.scale != Scaling::none,
              coordinate_type(points) == type_of<float>};
  if (space.is_globe() && (space.is_scaled || !options.categorical.empty()))
    throw wrong_usage("the metric haversine takes degrees as they are") |
        Remedy{space.is_scaled ? "scale" : "categorical", "leave out {}"};
  if (space.is_globe() && space.columns != 2)
    throw bad_input(
        "the rows of {} have {}, and the metric haversine takes a latitude and a longitude; select those two",
        points.label, counted(space.columns, "coordinate"));
  for (const int64_t column : options.categorical) {
    if (column < 0 || column >= space.columns)
      throw wrong_usage("the columns are 0-{}, and {} is none", space.columns - 1, column) |
          Remedy{"categorical", "correct {}"};
  }
  if (space.is_scaled || !options.categorical.empty()) space.axes.resize(space.columns);
  return space;
}

void Space::fit(Session& session, const IndexOptions& options, Array& points) {
  if (axes.empty()) return;
  std::vector<bool> is_categorical(columns);
  for (const int64_t column : options.categorical) is_categorical[column] = true;
  const ColumnSurvey survey = ColumnSurvey::of(session, points, is_categorical, options.scale);
  axes.clear();
  for (int64_t column = 0; column < columns; ++column) {
    if (!is_categorical[column])
      axes.push_back(
          scaled_axis(column, survey.figures[column], options.scale, points.description().shape[0]));
    for (const double value : survey.categories[column]) axes.push_back({column, value, 0});
    // A column without any value is refused by the search, which must meet it.
    if (axes.empty() || axes.back().column != column) axes.push_back({column, 0, 0});
  }
}

ElementType Space::stored_type(const Array::Description& array) const {
  return holds_plain_halves(array) && !is_globe() && axes.empty() ? array.type : coordinate_type(array);
}

ElementType Space::searched_type(const Array::Description& array) const {
  const ElementType type = coordinate_type(array);
  return is_globe() || is_scaled              ? type_of<double>
         : !axes.empty() && type.is_integer() ? type_of<float>
                                              : type;
}

ArrayPointer Space::as_stored(ArrayPointer array) const {
  const ElementType type = stored_type(array->description());
  return widened(std::move(array), type);
}

}  // namespace rankwise::knn
