#include "src/io/datasets/dataset_array.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/markers.hpp"
#include "src/io/datasets/gaps.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/strings.hpp"

namespace rankwise::io {
namespace {

// Every rank holds the coordinates whole, so longer ones are not carried into results.
constexpr int64_t longest_coordinate = int64_t{1} << 24;

std::optional<Packing> packing_of(const Dataset& dataset) {
  const auto numbers_in = [&](const char* name) {
    const Attribute attribute = dataset.attribute(name).as_numbers();
    if (attribute.numbers.empty() && !attribute.words().empty())
      throw bad_input("{} has the {} {}, which is no number", dataset.label, name, excerpt(attribute.text));
    return attribute.numbers;
  };
  const auto scale = numbers_in("scale_factor");
  const auto offset = numbers_in("add_offset");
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

  return with_gaps(redescribed(std::move(stored), std::move(description)), dataset, options);
}

/// Whole, as a coordinate is held. Valid ranges of coordinates are often wrong, and never make gaps.
Column coordinate_numbers(const Dataset& dataset) {
  ReadOptions options;
  options.uses_valid_range = false;
  options.rounds_integers = true;
  ArrayPointer numbers = open_numbers(dataset, options, std::vector<Axis>(dataset.shape.size()));
  const ElementType type = common_type({numbers->description()});
  Column values;
  TypeSet<int64_t, double>::visit(type, [&]<class T>(T) {
    values = read_values<T>(*widened(std::move(numbers), type), whole(dataset.shape), 1);
  });
  return values;
}

Attributes coordinate_attributes(const Dataset& dataset) {
  Attributes attributes;
  for (const char* name : {"units", "calendar", "standard_name", "long_name", "axis", "positive"})
    attributes[name] = dataset.attribute(name).text;
  return attributes;
}

std::string last_name(const Dataset& dataset) { return dataset.name.substr(dataset.name.rfind('/') + 1); }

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
  Coordinate coordinate{{}, coordinate_attributes(scale)};
  if (scale.holds_text()) {
    coordinate.values = has_words ? words_of(scale.texts(), scale.shape.back()) : scale.texts();
  } else if (scale.holds == Dataset::Holds::numbers) {
    coordinate.values = coordinate_numbers(scale);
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
    axis.name = last_name(*scale);
    axis.coordinate = read_coordinate(*scale, dataset.shape[index]);
  }
  return axes;
}

/// None unless it lies along axes of `array`.
std::optional<AuxiliaryCoordinate> auxiliary_of(const std::shared_ptr<const Dataset>& dataset,
                                                const Array::Description& array) {
  const bool is_text = dataset->holds_text();
  if (dataset->is_scale || (!is_text && dataset->holds != Dataset::Holds::numbers) ||
      volume(dataset->shape) > longest_coordinate)
    return std::nullopt;
  AuxiliaryCoordinate found{last_name(*dataset), {}, {}, coordinate_attributes(*dataset), {}};
  int64_t letters = 0;  // of a word
  for (unsigned index = 0; index < dataset->shape.size(); ++index) {
    const DatasetPointer scale = dataset->scale(index);
    const std::string name = scale ? last_name(*scale) : dataset->axis_label(index);
    const int64_t axis = std::ranges::find(array.axes, name, &Axis::name) - array.axes.begin();
    if (!name.empty() && axis < std::ssize(array.axes) && array.shape[axis] == dataset->shape[index]) {
      found.axes.push_back(name);
      found.shape.push_back(array.shape[axis]);
    } else if (dataset->holds == Dataset::Holds::letters && index + 1 == dataset->shape.size() &&
               dataset->shape.back() > 0) {
      letters = dataset->shape.back();
    } else {
      return std::nullopt;
    }
  }
  found.read = [dataset, is_text, letters]() -> Column {
    if (!is_text) return coordinate_numbers(*dataset);
    return letters > 0 ? words_of(dataset->texts(), letters) : dataset->texts();
  };
  return found;
}

std::optional<GridMapping> grid_mapping_of(const Dataset& dataset) {
  // Its long form is "crs: x y".
  const std::vector<std::string> words = dataset.attribute("grid_mapping").words();
  const DatasetPointer variable =
      words.empty() ? nullptr : dataset.sibling(words.front().substr(0, words.front().find(':')));
  if (!variable) return std::nullopt;
  GridMapping mapping{last_name(*variable), {}, {}};
  for (const std::string& name : variable->attribute_names()) {
    if (name.starts_with('_') || name == "coordinates" || name == "CLASS" || name == "NAME") continue;
    const Attribute attribute = variable->attribute(name.c_str());
    mapping.texts[name] = attribute.text;
    if (!attribute.numbers.empty())
      mapping.numbers[name].assign(attribute.numbers.begin(), attribute.numbers.end());
  }
  return mapping;
}

void add_grid(Array::Description& array, const Dataset& dataset) {
  for (const std::string& name : dataset.attribute("coordinates").words()) {
    const std::shared_ptr<const Dataset> other = dataset.sibling(name);
    if (!other || other->name == dataset.name ||
        std::ranges::count(array.auxiliaries, last_name(*other), &AuxiliaryCoordinate::name) > 0)
      continue;
    if (auto found = auxiliary_of(other, array)) array.auxiliaries.push_back(std::move(*found));
  }
  array.grid_mapping = grid_mapping_of(dataset);
}

}  // namespace

ArrayPointer dataset_array(const Dataset& dataset, const ReadOptions& options) {
  if (dataset.holds != Dataset::Holds::numbers)
    throw bad_input("{} {}", dataset.label, dataset.why_no_numbers);
  ArrayPointer array = open_numbers(dataset, options, axes_of(dataset));
  Array::Description description = array->description();
  add_grid(description, dataset);
  return redescribed(std::move(array), std::move(description));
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
  add_grid(found.description, dataset);
  for (const std::string& text : found.texts) require_utf8(text, dataset.label);
  return found;
}

}  // namespace rankwise::io
