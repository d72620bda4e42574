// The input of a command that works on each column of an array.
#pragma once

#include <deque>

#include "src/cli/input_options.hpp"
#include "src/io/arrays/array_source.hpp"

namespace rankwise::cli {

struct ColumnsInput {
  ArrayPointer array;
  int64_t axis;                         ///< Along which the columns run.
  std::vector<io::KeyArray> keys = {};  ///< With `--by`: each has one axis, which goes with that.

  /// Applies the options for reading, `--rows`, `--axis` and `--by` to the only operand. `tells_positions`
  /// says that the result holds positions along the columns.
  static ColumnsInput open(const Invocation& invocation, const std::string& command,
                           bool tells_positions = false);

  const Array::Description& description() const { return array->description(); }
  /// Whether the columns are those of a table, which have names.
  bool has_names() const { return !description().column_names.empty() && axis == 0; }
  int64_t rows() const { return description().shape[axis]; }
  int64_t columns() const { return volume(without_axis(description().shape, axis)); }
  std::string column_name(int64_t column) const { return name_column(description(), axis, column); }
  /// Its axes as those of a result, with the names of its columns and the coordinates of the other axes.
  std::vector<std::pair<std::string, int64_t>> carry_axes(io::FileLayout& layout,
                                                          const std::vector<std::string>& taken) const;
  /// For a dry run.
  std::string describe() const;
};

/// The same as the jobs take it.
struct ColumnSources {
  io::ArraySource values;
  std::deque<io::ArraySource> keys;

  ColumnSources(const ColumnsInput& input, const io::ReadTeam& team);
  std::vector<Input> by() { return {keys.begin(), keys.end()}; }
};

inline constexpr Option axis_option{"axis", "N|NAME|all",
                                    "along which the columns run (default: time, or else axis 0)"};
inline constexpr Option by_option{"by", "KEYS", "columns or datasets of the same file, or another SOURCE"};

}  // namespace rankwise::cli
