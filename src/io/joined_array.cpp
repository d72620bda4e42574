#include "src/io/joined_array.hpp"

#include <fmt/format.h>

#include "src/io/array_views.hpp"
#include "src/io/limits.hpp"

namespace rankwise::io {
namespace {

// Thirty years of daily files are ten times what a process may have open.
constexpr size_t files_kept_open = 64;

class JoinedArray final : public Array {
 public:
  JoinedArray(Description description, std::vector<int64_t> first_rows, OpenFile open)
      : Array(std::move(description)), first_rows_(std::move(first_rows)), open_(std::move(open)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    const int64_t axis = description().row_axis;
    int64_t file = std::ranges::upper_bound(first_rows_, box[axis].begin) - first_rows_.begin() - 1;
    for (; first_rows_[file] < box[axis].end; ++file) {
      Box part = box;
      part[axis] = box[axis].within({first_rows_[file], first_rows_[file + 1]});
      if (part[axis].empty()) continue;
      Box own = part;
      own[axis] = part[axis].shifted(-first_rows_[file]);
      read_into(array_of(file), own, to, box, part, threads);
    }
  }

 private:
  Array& array_of(int64_t file) {
    if (!kept_.contains(file)) {
      if (kept_.size() == files_kept_open) kept_.erase(latest_);
      kept_[file] = open_(file);
      latest_ = file;
    }
    return *kept_[file];
  }

  std::vector<int64_t> first_rows_;
  OpenFile open_;
  std::map<int64_t, ArrayPointer> kept_;
  int64_t latest_ = 0;
};

void require_same_frame(const Array::Description& first, const Array::Description& other) {
  const auto differ = [&](const std::string& what) {
    return bad_input("{} and {} differ in {}, and so cannot be joined", first.label, other.label, what);
  };
  if (other.row_axis != first.row_axis || other.shape.size() != first.shape.size() ||
      without_axis(other.shape, other.row_axis) != without_axis(first.shape, first.row_axis))
    throw differ(
        fmt::format("shape, {} and {}", fmt::join(first.shape, " x "), fmt::join(other.shape, " x ")));
  if (other.units != first.units) throw differ(fmt::format("units, '{}' and '{}'", first.units, other.units));
  for (int64_t index = 0; index < std::ssize(first.axes); ++index) {
    const Axis& a = first.axes[index];
    const Axis& b = other.axes[index];
    if (a.name != b.name)
      throw differ(fmt::format("the name of axis {}, '{}' and '{}'", index, a.name, b.name));
    if (index != first.row_axis && !a.has_coordinate_of(b)) throw differ("the coordinate " + a.name);
  }
}

/// False, and `whole` loses its coordinate, if theirs cannot be put end to end.
bool extend_coordinate(Axis& whole, const Axis& next) {
  if (!whole.coordinate) return true;
  Coordinate& own = *whole.coordinate;
  const auto agree = [&](const char* name) {
    return own.attributes[name] == next.coordinate->attributes.at(name);
  };
  if (!next.coordinate || own.values.index() != next.coordinate->values.index() || !agree("units") ||
      !agree("calendar")) {
    whole.coordinate.reset();
    return false;
  }
  std::visit(
      [&]<class Values>(Values& values) {
        const auto& more = std::get<Values>(next.coordinate->values);
        values.insert(values.end(), more.begin(), more.end());
      },
      own.values);
  return true;
}

void warn_of_disorder(const Array::Description& joined, const Console& console) {
  const Axis& axis = joined.axes[joined.row_axis];
  const auto rises = [](const auto& values) {
    return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
  };
  if (axis.is_time && axis.coordinate && !std::visit(rises, axis.coordinate->values))
    console.warning(fmt::format("{}: in the order of the files' names, {} repeats or goes back", joined.label,
                                axis.name));
}

}  // namespace

ArrayPointer joined_array(const std::string& label, int64_t files, OpenFile open, const Console& console) {
  const Array::Description first = open(0)->description();
  if (first.shape.empty())
    throw bad_input("{} is a scalar, and has no rows along which to join files", first.label);
  const int64_t axis = first.row_axis;
  Array::Description joined = first;
  joined.label = label;
  std::vector<int64_t> first_rows{0, first.shape[axis]};
  bool are_alike = true;
  ElementType wide = common_type({first});
  for (int64_t file = 1; file < files; ++file) {
    const Array::Description other = open(file)->description();
    require_same_frame(first, other);
    if (file == 1 && !first.axes[axis].is_time && first.axes[axis].coordinate &&
        first.axes[axis].has_coordinate_of(other.axes[axis])) {
      console.warning(
          fmt::format("{}: the files have no time axis, and are joined along {}, whose values repeat", label,
                      first.axes[axis].name));
    }
    if (!extend_coordinate(joined.axes[axis], other.axes[axis])) {
      console.notice(fmt::format("{} counts {} in another way than {}, so that coordinate is left out",
                                 other.label, first.axes[axis].name, first.label));
    }
    first_rows.push_back(first_rows.back() + other.shape[axis]);
    joined.shape[axis] = first_rows.back();
    limits::require_countable(joined.shape, label);
    are_alike = are_alike && are_stored_alike(first, other);
    if (!common_type({other}).is_integer()) wide = type_of<double>;
    if (other.marker && !joined.marker) joined.marker = other.marker;
  }
  warn_of_disorder(joined, console);
  if (are_alike)
    return std::make_unique<JoinedArray>(std::move(joined), std::move(first_rows), std::move(open));
  return std::make_unique<JoinedArray>(
      widened_description(std::move(joined), wide), std::move(first_rows),
      [open = std::move(open), wide](int64_t file) { return widened(open(file), wide); });
}

}  // namespace rankwise::io
