#include "src/io/sources/joined_array.hpp"

#include <fmt/ranges.h>
#include <numeric>

#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/memory_array.hpp"
#include "src/io/coordinates/coordinates.hpp"
#include "src/io/sources/joined_rows.hpp"
#include "src/io/sources/limits.hpp"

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

bool is_own_time_axis(const Array::Description& array) {
  return array.axes.size() == 1 && array.axes.front().is_time && array.axes.front().name == array.name;
}

bool runs_along_rows(const AuxiliaryCoordinate& auxiliary, const Array::Description& array) {
  return std::ranges::count(auxiliary.axes, array.axes[array.row_axis].name) > 0;
}

void require_same_frame(const Array::Description& first, const Array::Description& other) {
  const auto differ = [&](const std::string& what) {
    return bad_input("{} and {} differ in {}, and so cannot be joined", first.label, other.label, what);
  };
  if (other.row_axis != first.row_axis || other.shape.size() != first.shape.size() ||
      without_axis(other.shape, other.row_axis) != without_axis(first.shape, first.row_axis))
    throw differ(
        fmt::format("shape, {} and {}", fmt::join(first.shape, " x "), fmt::join(other.shape, " x ")));
  if (other.units != first.units && !is_own_time_axis(first))
    throw differ(fmt::format("units, '{}' and '{}'", first.units, other.units));
  if (are_time_units(first.units) && !is_own_time_axis(first) &&
      calendar_named(first.calendar) != calendar_named(other.calendar))
    throw differ(fmt::format("calendar, '{}' and '{}'", first.calendar, other.calendar));
  for (size_t index = 0; index < first.axes.size(); ++index) {
    if (first.axes[index].name != other.axes[index].name)
      throw differ(fmt::format("the name of axis {}, '{}' and '{}'", index, first.axes[index].name,
                               other.axes[index].name));
  }
}

/// The coordinates of a pattern's first file that all others must have too.
class CommonGrid {
 public:
  explicit CommonGrid(const Array::Description& first) : first_(first) {
    for (const AuxiliaryCoordinate& auxiliary : first.auxiliaries) {
      if (!runs_along_rows(auxiliary, first) || is_repeatable(auxiliary))
        known_[auxiliary.name] = {auxiliary.read(), auxiliary.attributes};
    }
  }

  void require_in(const Array::Description& other) const {
    const auto differ = [&](const std::string& name) {
      return bad_input("{} and {} differ in the coordinate {}; {}, along {}", first_.label, other.label, name,
                       join_remedy, first_.axes[first_.row_axis].name);
    };
    for (int64_t index = 0; index < std::ssize(first_.axes); ++index) {
      const std::optional<Coordinate>& a = first_.axes[index].coordinate;
      const std::optional<Coordinate>& b = other.axes[index].coordinate;
      if (index != first_.row_axis && (a && b ? !are_alike(*a, *b) : a || b))
        throw differ(first_.axes[index].name);
    }
    for (const AuxiliaryCoordinate& auxiliary : other.auxiliaries) {
      if (!known_.contains(auxiliary.name)) continue;
      const bool is_same = are_alike(known_.at(auxiliary.name), {auxiliary.read(), auxiliary.attributes});
      if (!runs_along_rows(auxiliary, other) && !is_same) throw differ(auxiliary.name);
      if (runs_along_rows(auxiliary, other) && is_same) {
        throw bad_input("{} and {} have no time axis, and would be joined across the grid of {}; {}",
                        first_.label, other.label, auxiliary.name, join_remedy);
      }
    }
  }

 private:
  static bool are_alike(const Coordinate& a, const Coordinate& b) {
    const Role role = role_of("", a.attributes);
    return (role != Role::none || a.attribute("units") == b.attribute("units")) &&
           are_same_points(a, b, role);
  }
  /// A curved grid whose first axis would be taken for the rows.
  bool is_repeatable(const AuxiliaryCoordinate& auxiliary) const {
    return auxiliary.axes.size() == 2 && !first_.axes[first_.row_axis].is_time;
  }

  const Array::Description& first_;
  std::map<std::string, Coordinate> known_;
};

/// The values of the time axis itself, as its coordinate has them.
ArrayPointer array_of_times(Array::Description joined) {
  const std::optional<Coordinate> times = joined.axes.front().coordinate;
  if (!times) throw bad_input("the files of {} count time in ways that cannot be compared", joined.label);
  joined.units = times->attribute("units");
  joined.chunk_shape.clear();
  const std::vector<double> counts = numbers_of(times->values);
  auto array = std::make_unique<MemoryArray<double>>(widened_description(std::move(joined), type_of<double>));
  std::ranges::copy(counts, array->values());
  return array;
}

}  // namespace

ArrayPointer joined_array(const std::string& label, int64_t files, OpenFile open, bool by_position,
                          const Period& period) {
  const Array::Description first = open(0)->description();
  if (first.shape.empty())
    throw bad_input("{} is a scalar, and has no rows along which to join files", first.label);
  const int64_t axis = first.row_axis;
  Array::Description joined = first;
  joined.label = label;
  std::erase_if(joined.auxiliaries,
                [&](const AuxiliaryCoordinate& each) { return by_position || runs_along_rows(each, first); });
  const std::optional<CommonGrid> grid = by_position ? std::nullopt : std::optional<CommonGrid>(first);
  std::vector<FileRows> rows{{first.label, first.axes[axis]}};
  std::vector<int64_t> lengths{first.shape[axis]};
  bool are_alike = true;
  bool share_units = true;
  ElementType wide = common_type({first});
  for (int64_t file = 1; file < files; ++file) {
    const Array::Description other = open(file)->description();
    require_same_frame(first, other);
    if (grid) grid->require_in(other);
    rows.push_back({other.label, other.axes[axis]});
    joined.shape[axis] += lengths.emplace_back(other.shape[axis]);
    limits::require_countable(joined.shape, label);
    are_alike = are_alike && are_stored_alike(first, other);
    share_units = share_units && other.units == first.units;
    if (!common_type({other}).is_integer()) wide = type_of<double>;
    if (other.marker && !joined.marker) joined.marker = other.marker;
    joined.has_default_marker = joined.has_default_marker && other.has_default_marker;
  }

  std::vector<int64_t> order(files);
  std::iota(order.begin(), order.end(), 0);
  if (!by_position) order = order_of_files(rows, period);
  joined.axes[axis].coordinate = joined_coordinate(rows, order);
  if (!share_units) return array_of_times(std::move(joined));
  std::vector<int64_t> first_rows{0};
  for (const int64_t file : order) first_rows.push_back(first_rows.back() + lengths[file]);
  return std::make_unique<JoinedArray>(
      are_alike ? std::move(joined) : widened_description(std::move(joined), wide), std::move(first_rows),
      [open = std::move(open), order, are_alike, wide](int64_t place) {
        return are_alike ? open(order[place]) : widened(open(order[place]), wide);
      });
}

void tell_of_natural_order(const Source& pattern, const Logger& logger) {
  const auto later = std::ranges::is_sorted_until(pattern.matches);
  if (later == pattern.matches.end()) return;
  logger.notice(fmt::format("{}: files go by the numbers in their names, so {} comes before {}", pattern.path,
                            later[-1], *later));
}

}  // namespace rankwise::io
