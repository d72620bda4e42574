#include "src/io/arrow/batch_skipping.hpp"

#include "src/io/sources/conditions.hpp"
#include "src/io/text/timestamps.hpp"

namespace rankwise::io {
namespace {

/// The values lie from `low` to `high`, and those from `first` to `last` count as equal to the test's.
template <class T>
bool none_passes(Comparison comparison, const T& low, const T& high, const T& first, const T& last) {
  switch (comparison) {
    case Comparison::less: return low >= first;
    case Comparison::less_equal: return low > last;
    case Comparison::greater: return high <= last;
    case Comparison::greater_equal: return high < first;
    case Comparison::equal: return high < first || low > last;
    default: return low >= first && high <= last;
  }
}

bool numbers_fail(const RowTest& test, bool are_floats, double low, double high) {
  const std::optional<long double> wanted = number_of(test.value);
  // Past this, it matters in which type the column is held.
  constexpr double most_exact = 0x1p53;
  if (!wanted || !(std::fabs(low) < most_exact && std::fabs(high) < most_exact)) return false;
  const long double rounded = are_floats ? static_cast<float>(*wanted) : static_cast<double>(*wanted);
  return none_passes<long double>(test.comparison, low, high, *wanted, *wanted) &&
         none_passes<long double>(test.comparison, low, high, rounded, rounded);
}

bool times_fail(const RowTest& test, int64_t low, int64_t high) {
  const std::optional<Range> wanted = seconds_of_period(test.value, Calendar::proleptic_gregorian);
  return wanted && none_passes(test.comparison, low, high, wanted->begin, wanted->end - 1);
}

bool folder_fails(const Table& table, int64_t column, const std::optional<std::string>& text,
                  const RowTest& test) {
  if (!text) return true;
  const Cell cell = table.read(*text);
  switch (compared_as(table, column, test)) {
    case ComparedAs::numbers: return !cell.has_value() || numbers_fail(test, false, cell.real, cell.real);
    case ComparedAs::text:
      return table.profile(column).booleans == 0 &&
             none_passes(test.comparison, *text, *text, test.value, test.value);
    default: {
      const std::optional<int64_t> seconds = table.date_format().empty() ? iso_seconds(*text) : std::nullopt;
      return seconds && times_fail(test, *seconds, *seconds);
    }
  }
}

}  // namespace

bool fails_throughout(const ArrowDataset& dataset, const ArrowDataset::Batch& batch, const Table& table,
                      int64_t column, const RowTest& test) {
  const ArrowDataset::Column& own = dataset.columns[column];
  if (!own.of_folders.empty()) return folder_fails(table, column, own.of_folders[batch.file], test);
  if (own.kind == ArrowKind::unread) return false;
  const BatchFile& file = *dataset.files[batch.file];
  const arrow::DataType& type = *file.schema().field(own.fields[batch.file])->type();
  const std::shared_ptr<arrow::Array> bounds = file.bounds(batch.index, own.fields[batch.file]);
  if (!bounds || kind_of_type(*bounds->type()) != kind_of_type(type) || arrow::is_time(type.id()))
    return false;

  const ArrowCells cells(own.name, {});
  const ComparedAs how = compared_as(table, column, test);
  if (how == ComparedAs::numbers && own.kind < ArrowKind::text) {
    std::array<double, 2> ends{};
    NumberFindings found;
    cells.numbers(*bounds, ends.data(), 1, found);
    return numbers_fail(test, own.kind == ArrowKind::floats, ends[0], ends[1]);
  }
  if (how == ComparedAs::times && own.kind == ArrowKind::times) {
    std::array<int64_t, 2> ends{};
    cells.seconds(*bounds, ends.data());
    // The bounds are in universal time, and no zone is a day from that.
    const bool has_zone = type.id() == arrow::Type::TIMESTAMP &&
                          !static_cast<const arrow::TimestampType&>(type).timezone().empty();
    const int64_t margin = has_zone || type.id() == arrow::Type::DICTIONARY ? 86'400 : 0;
    return times_fail(test, ends[0] - margin, ends[1] + margin);
  }
  bool fails = false;
  if (how == ComparedAs::text && own.kind == ArrowKind::text) {
    cells.texts(*bounds, [&](std::span<const std::string_view> ends) {
      fails = none_passes<std::string_view>(test.comparison, ends[0], ends[1], test.value, test.value);
    });
  }
  return fails;
}

}  // namespace rankwise::io
