#include "src/cli/extreme_places.hpp"

#include <numeric>

#include "kernels/primitives/missing.hpp"
#include "src/io/coordinates/coordinates.hpp"

namespace rankwise::cli {

ExtremePlaces::ExtremePlaces(const Array::Description& values, int64_t axis, bool spells_dates)
    : first_(values.axes[axis].first) {
  const std::optional<Coordinate>& coordinate = values.axes[axis].coordinate;
  if (!coordinate)
    throw bad_input(
        "idxmin and idxmax need one reduced axis that has a coordinate, and {} has none; argmin and argmax "
        "give positions",
        values.label);
  values_ = coordinate->values;
  if (const std::optional<io::Times> times = spells_dates ? io::Times::of(*coordinate) : std::nullopt) {
    std::vector<std::string> dates;
    for (const std::optional<io::Instant>& instant : times->instants)
      dates.push_back(instant ? io::describe(times->units.calendar, *instant) : "");
    values_ = std::move(dates);
  }
  if (const auto* const names = std::get_if<std::vector<std::string>>(&values_)) {
    texts_.emplace(io::TextList(*names));
    std::vector<int64_t> codes(names->size());
    std::iota(codes.begin(), codes.end(), 0);
    values_ = std::move(codes);
  } else {
    meaning_ = {{"units", coordinate->attribute("units")}, {"calendar", coordinate->attribute("calendar")}};
  }
}

std::vector<std::byte> ExtremePlaces::at(std::span<const int64_t> positions) const {
  std::vector<std::byte> elements(positions.size_bytes());
  TypeSet<int64_t, double>::visit(type(), [&]<class T>(T) {
    const auto& points = std::get<std::vector<T>>(values_);
    std::ranges::transform(positions, reinterpret_cast<T*>(elements.data()), [&](int64_t position) {
      return position < 0 ? missing_value<T>() : points[position - first_];
    });
  });
  return elements;
}

}  // namespace rankwise::cli
