#include "src/io/tables/identifiers.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"

namespace rankwise::io {
namespace {

bool has_all_different(const Table& table, int64_t column) {
  const ColumnProfile& profile = table.profile(column);
  const bool as_text = profile.needs_text();
  if (!as_text && table.type(column) == type_of<uint64_t>) {
    std::vector<uint64_t> ids =
        read_values<uint64_t>(*table.read_columns({column}, {false}).array, whole({table.rows(), 1}), 1);
    std::ranges::sort(ids);
    return std::ranges::adjacent_find(ids) == ids.end();
  }
  ArrayPointer array = table.read_columns({column}, {as_text}).array;
  const ElementType type = common_type({array->description()});
  bool all_differ = false;
  TypeSet<int64_t, double>::visit(type, [&]<class T>(T) {
    std::vector<T> ids =
        read_values<T>(*widened(std::move(array), type), whole({table.rows(), 1}), table.team().threads);
    std::erase_if(ids, [](T id) { return is_missing(id); });
    if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
    all_differ = std::ranges::adjacent_find(ids) == ids.end();
  });
  return all_differ;
}

}  // namespace

bool is_identifier_name(const std::string& name) {
  const std::string small = boost::to_lower_copy(name);
  constexpr std::string_view unnamed = "unnamed: ";
  return small == "index" || small == "id" || small.ends_with("_id") ||
         (small.starts_with(unnamed) && parse_real(std::string_view(small).substr(unnamed.size())));
}

bool is_identifier(const Table& table, int64_t column) {
  if (!table.has_header()) return false;
  const std::string& name = table.first_record().cells[column];
  return name.empty() || (is_identifier_name(name) && has_all_different(table, column));
}

std::vector<int64_t> without_identifiers(const Table& table, std::vector<int64_t> columns,
                                         const std::vector<int64_t>& wanted, const Logger& logger) {
  if (!table.selection().empty()) return columns;
  std::vector<int64_t> identifiers;
  for (const int64_t column : without(columns, wanted)) {
    if (!table.profile(column).is_named_numbers && is_identifier(table, column))
      identifiers.push_back(column);
  }
  if (identifiers.empty()) return columns;
  if (identifiers.size() == columns.size()) {
    throw bad_input("{0} has only identifiers to use: {1}; select those that are meant, as in {0}:{2}",
                    table.path(), table.list_names(identifiers), as_typed(table.name(identifiers.front())));
  }
  logger.notice(fmt::format("{}: left out as identifiers, unless selected: {}", table.path(),
                            table.list_names(identifiers)));
  return without(std::move(columns), std::move(identifiers));
}

}  // namespace rankwise::io
