// The input of a command that works on each column of an array.
#pragma once

#include <deque>

#include "rankwise/options.hpp"
#include "src/cli/input_options.hpp"
#include "src/io/arrays/array_source.hpp"
#include "src/io/sources/conditions.hpp"

namespace rankwise::cli {

struct ColumnsInput {
  ArrayPointer array;
  int64_t axis;                         ///< Along which the columns run.
  std::vector<io::KeyArray> keys = {};  ///< With `--by`: each has one axis, which goes with that.
  /// With `--where`. Each has the axes of the values, or in a table that `drops_rows`, that of the rows.
  std::vector<io::OpenCondition> conditions = {};
  bool drops_rows = false;
  ArrayPointer weights = {};     ///< With the axes of the values.
  bool spans_latitudes = false;  ///< Whether a column does.

  struct Use {
    bool tells_positions = false;  ///< The result holds positions along the columns.
    bool takes_text = false;       ///< Values are only counted.
    bool needs_times = false;      ///< The keys are parts of one column of times, and hold its seconds. By
                                   ///< default it is the year.
  };

  /// Applies the options for reading, `--rows` and those below to the only operand.
  static ColumnsInput open(const Invocation& invocation, const std::string& command, Use use);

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

inline constexpr int64_t seconds_per_day = 86'400;

/// The same as the jobs take it.
struct ColumnSources {
  io::ArraySource values;
  std::deque<io::ArraySource> keys;
  std::deque<io::ArraySource> tested;
  Filter filter;
  CalendarKeys calendar;
  Weights weights;

  ColumnSources(const ColumnsInput& input, const io::ReadTeam& team);
  std::vector<Input> by() { return {keys.begin(), keys.end()}; }
};

inline constexpr Option axis_option{"axis", "LIST|all",
                                    "along which the columns run (default: time, or else axis 0)"};
inline constexpr Option by_option{
    "by", "KEYS",
    "columns or datasets of the same file, or another SOURCE. NAME.PART is the year, month, day, hour, "
    "dayofyear, dayofweek, date, season or season_year of times"};
inline constexpr Option where_option{
    "where", "'NAME OP VALUE'", "only what passes; OP is one of < <= > >= == !=. Repeat it for 'and'", true};
inline constexpr Option time_option{"time", "A:B",
                                    "only the steps from the start of A to the end of B, such as 1981:2010"};
inline constexpr Option across_option{"across", "files",
                                      "stack a pattern's files along a new axis, as an ensemble"};
inline constexpr Option weights_option{"weights", "SEL|coslat",
                                       "named as for --by, or the cosine of the latitude"};
inline constexpr Option date_format_option{"date-format", "FORMAT",
                                           "of times in text, as strptime has it, such as '%d/%m/%Y %H:%M'"};

}  // namespace rankwise::cli
