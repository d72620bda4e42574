#include "src/io/datasets/dataset_array.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "src/io/array_views.hpp"
#include "src/io/markers.hpp"
#include "src/io/numbers.hpp"
#include "src/io/strings.hpp"

namespace rankwise::io {
namespace {

// Every rank holds the coordinates whole, so longer ones are not carried into results.
constexpr int64_t longest_coordinate = int64_t{1} << 24;

std::optional<Packing> packing_of(const Dataset& dataset) {
  const auto scale = dataset.attribute("scale_factor").numbers;
  const auto offset = dataset.attribute("add_offset").numbers;
  if (scale.empty() && offset.empty()) return std::nullopt;
  Packing packing;
  if (!scale.empty()) packing.scale = static_cast<double>(scale.front());
  if (!offset.empty()) packing.offset = static_cast<double>(offset.front());
  if (!std::isfinite(packing.scale) || !std::isfinite(packing.offset))
    throw bad_input("{} has a scale_factor or add_offset that is not finite", dataset.label);
  return packing;
}

ArrayPointer open_numbers(const Dataset& dataset, const ReadOptions& options, std::vector<Axis> axes) {
  ArrayPointer stored = dataset.numbers();
  Array::Description description = stored->description();
  const bool is_reinterpreted = dataset.type.kind == ElementType::Kind::signed_integer &&
                                boost::iequals(dataset.attribute("_Unsigned").text, "true");
  if (is_reinterpreted) description.type.kind = ElementType::Kind::unsigned_integer;
  description.packing = packing_of(dataset);
  description.units = dataset.attribute("units").text;
  description.calendar = dataset.attribute("calendar").text;
  description.axes = std::move(axes);
  const auto time = std::ranges::find(description.axes, true, &Axis::is_time);
  description.row_axis = time == description.axes.end() ? 0 : time - description.axes.begin();

  std::vector<long double> numbers = dataset.attribute("_FillValue").numbers;
  const Attribute missing = dataset.attribute("missing_value");
  numbers.insert(numbers.end(), missing.numbers.begin(), missing.numbers.end());
  if (const auto number = parse_number<long double>(missing.text)) numbers.push_back(*number);
  const Markers markers(description.type, numbers, options, is_reinterpreted);
  return marked(redescribed(std::move(stored), std::move(description)), markers);
}

std::vector<std::string> words_of(const std::vector<std::string>& letters, int64_t width) {
  std::vector<std::string> words(letters.size() / width);
  for (size_t index = 0; index < letters.size(); ++index) words[index / width] += letters[index];
  for (std::string& word : words) boost::trim_right(word);
  return words;
}

std::optional<Coordinate> read_coordinate(const Dataset& scale, int64_t length) {
  const bool has_words = scale.holds == Dataset::Holds::letters && scale.shape.size() == 2 &&
                         scale.shape.front() == length && volume(scale.shape) > 0;
  if (scale.is_bare_dimension() || (scale.shape != Shape{length} && !has_words) ||
      length > longest_coordinate)
    return {};
  Coordinate coordinate;
  for (const char* name : {"units", "calendar", "standard_name", "long_name", "axis", "positive"})
    coordinate.attributes[name] = scale.attribute(name).text;
  if (scale.holds_text()) {
    coordinate.values = has_words ? words_of(scale.texts(), scale.shape.back()) : scale.texts();
  } else if (scale.holds == Dataset::Holds::numbers) {
    ArrayPointer numbers = open_numbers(scale, {}, {{}});
    const ElementType type = common_type({numbers->description()});
    TypeSet<int64_t, double>::visit(type, [&]<class T>(T) {
      coordinate.values = read_values<T>(*widened(std::move(numbers), type), {{0, length}}, 1);
    });
  } else {
    return {};
  }
  return coordinate;
}

std::vector<Axis> axes_of(const Dataset& dataset) {
  const std::vector<long double> marked_as_time = dataset.attribute(time_axis_mark).numbers;
  std::vector<Axis> axes;
  for (unsigned index = 0; index < dataset.shape.size(); ++index) {
    Axis& axis = axes.emplace_back(Axis{dataset.axis_label(index)});
    axis.is_time = std::ranges::count(marked_as_time, index) > 0;
    const DatasetPointer scale = dataset.scale(index);
    if (!scale || (scale->name.starts_with(unnamed_axis) && scale->is_bare_dimension())) continue;
    axis.is_time = axis.is_time || are_time_units(scale->attribute("units").text);
    axis.name = scale->name.substr(scale->name.rfind('/') + 1);
    axis.coordinate = read_coordinate(*scale, dataset.shape[index]);
  }
  return axes;
}

}  // namespace

ArrayPointer dataset_array(const Dataset& dataset, const ReadOptions& options) {
  if (dataset.holds != Dataset::Holds::numbers)
    throw bad_input("{} {}", dataset.label, dataset.why_no_numbers);
  return open_numbers(dataset, options, axes_of(dataset));
}

DatasetTexts dataset_texts(const Dataset& dataset) {
  // Apart, since GCC 12 destroys a nested aggregate twice if a later initialiser throws.
  Array::Description description{dataset.label, dataset.name, dataset.shape, {}};
  description.axes = axes_of(dataset);
  DatasetTexts found{std::move(description), dataset.texts()};
  std::vector<Axis>& axes = found.description.axes;
  if (dataset.holds == Dataset::Holds::letters && axes.size() > 1 && !axes.back().name.empty() &&
      !axes.back().coordinate && !found.texts.empty()) {
    found.texts = words_of(found.texts, dataset.shape.back());
    found.description.shape.pop_back();
    axes.pop_back();
  }
  for (const std::string& text : found.texts) require_utf8(text, dataset.label);
  return found;
}

}  // namespace rankwise::io
