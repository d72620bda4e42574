#include "src/io/tables/decimal_mark.hpp"

#include <algorithm>

namespace rankwise::io {
namespace {

/// Cells whose value `mark` would change by a factor of a thousand.
int64_t doubtful_thousands(const ColumnProfile& column, char mark) {
  return mark == '.' ? column.doubtful_commas : column.doubtful_points;
}

bool column_proves(const ColumnProfile& column, char mark) {
  if ((column.groupings & (mark == '.' ? Cell::shows_point : Cell::shows_comma)) != 0) return true;
  return column.words.count <= column.numbers + column.doubtful_commas &&
         (mark == '.' ? column.decimal_points.count > column.doubtful_points
                      : column.decimal_commas.count > column.doubtful_commas);
}

bool column_implies(const ColumnProfile& column, char mark) {
  return (column.groupings & (mark == '.' ? Cell::implies_point : Cell::implies_comma)) != 0;
}

bool is_evident(std::span<const ColumnProfile> columns, char mark) {
  if (proves_decimal(columns, mark == '.' ? ',' : '.')) return false;
  const auto any = [&](auto test) { return std::ranges::any_of(columns, test); };
  const int own = Cell::suits_either | (mark == '.' ? Cell::shows_point : Cell::shows_comma);
  const bool has_thousands = any([&](const ColumnProfile& column) {
    return (column.groupings & own) != 0 || column_implies(column, mark) ||
           (doubtful_thousands(column, mark) > 0 && column_proves(column, mark));
  });
  // A code such as 1.234.567 speaks only for its own column.
  return has_thousands && (proves_decimal(columns, mark) || !any([&](const ColumnProfile& column) {
                             return column.doubtful_points + column.doubtful_commas > 0 &&
                                    !column_implies(column, mark);
                           }));
}

}  // namespace

bool proves_decimal(std::span<const ColumnProfile> columns, char mark) {
  return std::ranges::any_of(columns,
                             [&](const ColumnProfile& column) { return column_proves(column, mark); });
}

std::optional<char> evident_decimal(std::span<const ColumnProfile> columns) {
  for (const char mark : {'.', ','}) {
    if (is_evident(columns, mark)) return mark;
  }
  return std::nullopt;
}

bool are_points_in_doubt(std::span<const ColumnProfile> columns, char delimiter) {
  const auto has_commas = [](const ColumnProfile& column) {
    return !column.is_text() && column.decimal_commas;
  };
  return (delimiter == ';' || std::ranges::any_of(columns, has_commas)) && !proves_decimal(columns, '.');
}

}  // namespace rankwise::io
