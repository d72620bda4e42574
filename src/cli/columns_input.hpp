// The input of a command that works on each column of an array.
#pragma once

#include "src/cli/input_options.hpp"
#include "src/core/slab_plan.hpp"

namespace rankwise::cli {

struct ColumnsInput {
  ArrayPointer array;
  AxisLayout along;
  std::vector<io::KeyArray> keys = {};  ///< With `--by`: each has one axis, which is that of `along`.

  /// Applies the options for reading, `--rows`, `--axis` and `--by` to the only operand. `tells_positions`
  /// says that the result holds positions along the columns.
  static ColumnsInput open(const Invocation& invocation, const std::string& command,
                           bool tells_positions = false);

  const Array::Description& description() const { return array->description(); }
  /// Whether the columns are those of a table, which have names.
  bool has_names() const { return !description().column_names.empty() && along.axis == 0; }
  /// Its axes as those of a result, with the names of its columns and the coordinates of the other axes.
  std::vector<std::pair<std::string, int64_t>> carry_axes(io::FileLayout& layout,
                                                          const std::vector<std::string>& taken) const;
  /// For a dry run.
  std::string describe() const;
};

inline constexpr Option axis_option{"axis", "N|NAME|all",
                                    "along which the columns run (default: time, or else axis 0)"};
inline constexpr Option by_option{"by", "KEYS", "columns or datasets of the same file, or another SOURCE"};

}  // namespace rankwise::cli
