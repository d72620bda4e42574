#include "src/io/sources/conditions.hpp"

#include <boost/algorithm/string/trim.hpp>

#include "rankwise/options.hpp"
#include "src/io/coordinates/calendar_parts.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/open_table.hpp"
#include "src/io/text/timestamps.hpp"

namespace rankwise::io {
namespace {

bool is_in_quotes(const std::string& text) {
  return text.size() > 1 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front();
}

std::string unquoted(const std::string& text) {
  return is_in_quotes(text) ? text.substr(1, text.size() - 2) : text;
}

bool asks_order(const RowTest& test) { return test.comparison < Comparison::equal; }

Refusal unfit_value(const KeyArray& tested, const RowTest& test, const char* holds, const char* needed) {
  return bad_input("--where compares {} of {}, which holds {}, with {}; that must be {}", test.name,
                   tested.array->description().label, holds, excerpt(test.value), needed);
}

OpenCondition of_numbers(KeyArray tested, const RowTest& test) {
  const std::optional<long double> number =
      tested.part ? part_spelt(*tested.part, test.value) : number_of(test.value);
  if (tested.part && (!number || (tested.part == CalendarPart::season && asks_order(test))))
    throw unfit_value(tested, test, "parts of dates",
                      "such as --by shows, and a season goes only with == or !=");
  if (!number) throw unfit_value(tested, test, "numbers", "one number. Give --where once for each condition");
  return {std::move(tested), test.comparison, *number};
}

OpenCondition of_seconds(KeyArray tested, Calendar calendar, const RowTest& test) {
  const std::optional<Range> period = seconds_of_period(test.value, calendar);
  if (!period)
    throw unfit_value(
        tested, test, "times",
        "a date of their calendar, such as 2020, 2020-03, 2020-03-04 or 2020-03-04T12:30, without a zone");
  return {std::move(tested), test.comparison, static_cast<long double>(period->begin), period->end - 1};
}

/// Collective. A text that the column lacks lies between two codes.
OpenCondition of_texts(KeyArray tested, const RowTest& test, const Logger& logger) {
  tested.texts->gather();
  const TextList& texts = tested.texts->all();
  const std::optional<bool> truth = parse_boolean(test.value);
  int64_t below = 0;
  for (int64_t code = 0; code < texts.size(); ++code) {
    if (texts[code] == test.value || (truth && parse_boolean(texts[code]) == truth && !asks_order(test)))
      return {std::move(tested), test.comparison, static_cast<long double>(code)};
    below += texts[code] < test.value ? 1 : 0;
  }
  if (tested.are_declared && asks_order(test))
    throw unfit_value(tested, test, "values in a declared order", "one of them");
  if (!asks_order(test))
    logger.notice(fmt::format("{}: no row has {}", tested.array->description().label, excerpt(test.value)));
  return {std::move(tested), test.comparison, static_cast<long double>(below) - 0.5L};
}

OpenCondition of_column(const Table& table, const RowTest& test, const Logger& logger) {
  if (const std::optional<PartName> part = calendar_key_of(table, test.name)) {
    ArrayPointer seconds = table.read_times(table.find_columns({part->name}).front());
    return of_numbers({.array = calendar_parts(std::move(seconds), Calendar::proleptic_gregorian, part->part),
                       .part = part->part},
                      test);
  }
  const std::vector<int64_t> columns = table.find_columns({test.name});
  if (columns.size() > 1)
    throw bad_input("--where tests one column, and {} names several of {}", test.name, table.path());
  const int64_t column = columns.front();
  switch (compared_as(table, column, test)) {
    case ComparedAs::times:
      return of_seconds({table.read_times(column)}, Calendar::proleptic_gregorian, test);
    case ComparedAs::text:
      return of_texts(column_keys(table, column, logger.quietly(), KeyType::text), test, logger);
    default:
      table.refuse_stray_words(column);
      return of_numbers({table_array(table, columns, true, table.holding_of_keys())}, test);
  }
}

OpenCondition of_dataset(const Source& source, const RowTest& test, const ReadOptions& options,
                         const Logger& logger) {
  KeyArray tested = open_dataset_key(source.selecting({test.name}), test.name, options);
  if (tested.texts && !tested.part) return of_texts(std::move(tested), test, logger);
  const std::optional<Calendar> calendar = calendar_of(tested.array->description());
  return calendar ? of_seconds({decoded_seconds(std::move(tested.array))}, *calendar, test)
                  : of_numbers(std::move(tested), test);
}

}  // namespace

std::optional<RowTest> parse_test(const std::string& text) {
  const std::string typed = boost::trim_copy(text);
  const size_t name_end = typed.find_first_of("\"'") == 0 ? typed.find(typed.front(), 1) : 0;
  const size_t start = name_end == std::string::npos ? name_end : typed.find_first_of("<>=!", name_end);
  if (start == 0 || start == std::string::npos) return std::nullopt;
  const size_t end = std::min(typed.find_first_not_of("<>=!", start), typed.size());
  const std::string sign = typed.substr(start, end - start);
  const auto* const found = std::ranges::find(comparison_names, sign == "=" ? "==" : sign);
  const std::string value = boost::trim_copy(typed.substr(end));
  // Such as "a > 1 and b < 2", which would be one text.
  const bool has_another = !is_in_quotes(value) && value.find_first_of("<>=") != std::string::npos;
  if (found == comparison_names.end() || value.empty() || has_another) return std::nullopt;
  return RowTest{unquoted(boost::trim_copy(typed.substr(0, start))),
                 static_cast<Comparison>(found - comparison_names.begin()), unquoted(value)};
}

std::optional<long double> number_of(const std::string& value) {
  if (const std::optional<bool> truth = parse_boolean(value)) return *truth ? 1 : 0;
  if (const auto integer = parse_integer(value)) return *integer;
  if (const auto large = parse_number<uint64_t>(value)) return *large;
  const std::optional<double> real = parse_real(value);
  return real && !std::isnan(*real) ? std::optional<long double>(*real) : std::nullopt;
}

ComparedAs compared_as(const Table& table, int64_t column, const RowTest& test) {
  const ColumnProfile& profile = table.profile(column);
  const bool is_number = number_of(test.value).has_value();
  const bool is_period = seconds_of_period(test.value, Calendar::proleptic_gregorian).has_value();
  if (profile.is_named_text) return ComparedAs::text;
  // Text that is compared with a date must be times, or the order of its bytes would pass for theirs.
  const bool has_words = profile.words || profile.is_declared_text;
  if (table.looks_like_times(column) ||
      (is_period && !is_number && ((has_words && asks_order(test)) || !table.date_format().empty())))
    return ComparedAs::times;
  if (profile.is_declared_text) return ComparedAs::text;
  if (profile.words)
    return is_number && asks_order(test) && profile.may_be_meant_as_numbers() ? ComparedAs::numbers
                                                                              : ComparedAs::text;
  // Codes that numbers would merge.
  const bool is_code = (profile.leading_zeros && table.read(test.value).leading_zero) ||
                       (profile.long_integers && !profile.all_integers) || profile.values() == 0;
  return is_code && !asks_order(test) ? ComparedAs::text : ComparedAs::numbers;
}

std::vector<OpenCondition> open_conditions(const Source& source, const ReadOptions& options,
                                           const Logger& logger) {
  std::vector<OpenCondition> conditions;
  if (options.tests.empty()) return conditions;
  const SourceKind kind = kind_of(source);
  if (kind == SourceKind::one_array)
    throw bad_input("{} holds one array, and no column or dataset that --where could name", source.path);
  const TablePointer table = is_table(kind) ? open_value_table(source, options, Logger()) : nullptr;
  for (const RowTest& test : options.tests)
    conditions.push_back(table ? of_column(*table, test, logger) : of_dataset(source, test, options, logger));
  return conditions;
}

}  // namespace rankwise::io
