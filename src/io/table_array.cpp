#include "src/io/table_array.hpp"

#include <algorithm>

#include "kernels/primitives/missing.hpp"

namespace rankwise::io {
namespace {

template <class T>
class TableArray final : public Array {
 public:
  TableArray(Description description, const Table& table, const std::vector<int64_t>& columns)
      : Array(std::move(description)) {
    values_.reserve(table.rows() * columns.size());
    table.for_each_row([&](int64_t /*line*/, auto cells) {
      for (const int64_t column : columns) {
        const Cell cell = table.read(cells[column]);
        const T value = std::get<T>(std::pair(cell.integer, cell.real));
        values_.push_back(cell.is_number() ? value : missing_value<T>());
      }
    });
  }

  void read(const Box& box, std::byte* to, int /*threads*/) override {
    copy_overlap(to, box, reinterpret_cast<const std::byte*>(values_.data()), whole(description().shape),
                 sizeof(T));
  }

 private:
  std::vector<T> values_;
};

}  // namespace

ArrayPointer table_array(const Table& table, const std::vector<int64_t>& columns, bool squeeze) {
  table.require_numbers(columns);
  Array::Description description{
      table.file().path, table.name(columns.front()), {table.rows(), std::ssize(columns)}, type_of<int64_t>};
  description.axes = {{"row"}, {"column"}};
  if (squeeze && columns.size() == 1) {
    description.shape.pop_back();
    description.axes.pop_back();
  }
  for (const int64_t column : columns) {
    description.column_names.push_back(table.name(column));
    if (!table.profile(column).all_integers) description.type = type_of<double>;
    if (table.profile(column).numbers < table.rows()) description.marker = missing_value<int64_t>();
  }
  if (description.type.is_integer())
    return std::make_unique<TableArray<int64_t>>(description, table, columns);
  description.marker.reset();
  return std::make_unique<TableArray<double>>(description, table, columns);
}

}  // namespace rankwise::io
