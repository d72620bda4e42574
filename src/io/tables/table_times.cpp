// A column of a table as times.
#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/tables/shared_rows.hpp"
#include "src/io/text/timestamps.hpp"

namespace rankwise::io {
namespace {

/// What dates with the year last have shown of their order.
struct DateOrder {
  Occurrences day_first;
  Occurrences month_first;
  Occurrences either;

  /// False if it is no such date.
  bool add(int64_t line, std::string_view text) {
    const bool fits_day_first = year_last_seconds(text, true).has_value();
    const bool fits_month_first = year_last_seconds(text, false).has_value();
    if (fits_day_first || fits_month_first)
      (!fits_month_first ? day_first : !fits_day_first ? month_first : either).add(line, text);
    return fits_day_first || fits_month_first;
  }
};

bool is_gap_among_times(const Cell& cell) {
  return cell.is_missing_text() || cell.kind == Cell::Kind::not_a_number ||
         cell.kind == Cell::Kind::null_word;
}

}  // namespace

bool Table::looks_like_times(int64_t column) const {
  const Occurrences& words = profile(column).words;
  return declares_times(column) || (words && (iso_seconds(words.text()) || DateOrder().add(0, words.text())));
}

ArrayPointer Table::read_times(int64_t column) const {
  require_readable(column);
  std::optional<bool> is_day_first;
  const auto parse = [format = declares_times(column) ? "" : date_format_](std::string_view text,
                                                                           std::optional<bool> day_first) {
    if (!format.empty()) return formatted_seconds(text, format);
    const std::optional<int64_t> seconds = iso_seconds(text);
    return seconds || !day_first ? seconds : year_last_seconds(text, *day_first);
  };
  const auto read_all = [&](const ParsedRows<int64_t>& array) {
    DateOrder all;
    for (const DateOrder& order : team_.map(parts(), [&](int64_t part) {
           DateOrder own;
           Range turn = Range().shifted(rows_of(part).begin);
           visit_rows(part, {column}, [&](int64_t line, Cells cells) {
             if (turn.size() == array.rows_per_turn())
               array.page_out(std::exchange(turn, {turn.end, turn.end}));
             const std::string_view text = cells[column];
             const bool is_named =
                 reader_of(part).names_missing() && reader_of(part).read(text).is_missing_text();
             const std::optional<int64_t> seconds = is_named ? std::nullopt : parse(text, is_day_first);
             *array.row(turn.end++) = seconds.value_or(missing_value<int64_t>());
             if (seconds || text.empty() || is_gap_among_times(reader_of(part).read(text)) ||
                 (date_format_.empty() && own.add(line, text)))
               return;
             throw error_at(line, "{} in column {} {}", excerpt(text), name(column),
                            date_format_.empty()
                                ? "is no date that exists, in ISO 8601 or with the year last; give "
                                  "--date-format, as in '%d %b %y %H:%M', or %s for seconds since 1970"
                                : "is no date that exists in the form of --date-format");
           });
           array.page_out(turn);
           return own;
         })) {
      all.day_first.merge(order.day_first);
      all.month_first.merge(order.month_first);
      all.either.merge(order.either);
    }
    return all;
  };

  ArrayPointer times;
  if (declares_times(column)) {
    times = read_declared_times(column);
  } else {
    auto array = make_own_rows<int64_t>({column}, true);
    const auto [day_first, month_first, either] = read_all(*array);
    if (day_first && month_first) {
      throw error_at(day_first.line,
                     "{} in column {} has the day first, and {} ({}) the month; correct one of them",
                     day_first.quoted(), name(column), month_first.quoted(), place(month_first.line));
    }
    if (either && !day_first && !month_first) {
      throw error_at(either.line,
                     "{} in column {} could have the day or the month first; say which with --date-format, "
                     "as in '%d/%m/%Y %H:%M' or '%m/%d/%Y'",
                     either.quoted(), name(column));
    }
    if (day_first || month_first) {
      is_day_first = static_cast<bool>(day_first);
      read_all(*array);
    }
    times = std::move(array);
  }
  if (!times->description().shards.empty()) {
    const auto seconds_of = [parse, is_day_first](std::string_view text) {
      return parse(text, is_day_first).value_or(missing_value<int64_t>());
    };
    times = of_keys_ == Holding::all_rows ? with_all_rows(*this, *times)
                                          : with_own_rows(*this, std::move(times), {column}, {}, seconds_of);
  }
  times = without_last_axis(with_empty_rows(*this, std::move(times)));
  Array::Description description = times->description();
  description.label = path_ + ':' + name(column);
  description.column_names.clear();
  return redescribed(std::move(times), std::move(description));
}

}  // namespace rankwise::io
