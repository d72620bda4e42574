#include "src/io/table_array.hpp"

#include <algorithm>

#include "kernels/primitives/missing.hpp"
#include "src/io/memory_array.hpp"

namespace rankwise::io {
namespace {

template <class T>
ArrayPointer read_columns(const Array::Description& description, const Table& table,
                          const std::vector<int64_t>& columns) {
  std::vector<T> values;
  values.reserve(table.rows() * columns.size());
  table.for_each_row([&](int64_t /*line*/, auto cells) {
    for (const int64_t column : columns) {
      const Cell cell = table.read(cells[column]);
      const T value = std::get<T>(std::pair(cell.integer, cell.real));
      values.push_back(cell.is_number() ? value : missing_value<T>());
    }
  });
  return std::make_unique<MemoryArray<T>>(description, std::move(values));
}

}  // namespace

TableOrigin origin_in(const Table& table, const std::vector<int64_t>& columns) {
  TableOrigin origin{table.columns(), columns, {}};
  for (const int64_t column : columns) {
    if (table.has_header()) origin.names.push_back(table.first_record().cells[column]);
    if (table.profile(column).decimal_commas) origin.has_decimal_commas = true;
  }
  return origin;
}

Array::Description describe_columns(const Table& table, const std::vector<int64_t>& columns) {
  Array::Description description{
      table.file().path, table.name(columns.front()), {table.rows(), std::ssize(columns)}, type_of<double>};
  description.axes = {{"row"}, {"column"}};
  description.origin = origin_in(table, columns);
  for (const int64_t column : columns) description.column_names.push_back(table.name(column));
  return description;
}

ArrayPointer table_array(const Table& table, const std::vector<int64_t>& columns, bool squeeze) {
  table.require_numbers(columns);
  Array::Description description = describe_columns(table, columns);
  description.type = type_of<int64_t>;
  if (squeeze && columns.size() == 1) {
    description.shape.pop_back();
    description.axes.pop_back();
  }
  for (const int64_t column : columns) {
    if (!table.profile(column).all_integers) description.type = type_of<double>;
    if (table.profile(column).numbers < table.rows()) description.marker = missing_value<int64_t>();
  }
  if (description.type.is_integer()) return read_columns<int64_t>(description, table, columns);
  description.marker.reset();
  return read_columns<double>(description, table, columns);
}

}  // namespace rankwise::io
