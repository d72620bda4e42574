#include "src/io/table_array.hpp"

#include <algorithm>

#include "kernels/primitives/missing.hpp"

namespace rankwise::io {
namespace {

template <class T>
class TableArray final : public ArrayReader {
 public:
  TableArray(const Table& table, const std::vector<int64_t>& columns)
      : description_{table.file().path, {table.rows(), std::ssize(columns)}, type_of<T>, ""} {
    values_.reserve(table.rows() * columns.size());
    table.for_each_row([&](int64_t /*line*/, auto cells) {
      for (const int64_t column : columns) {
        const Cell cell = table.read(cells[column]);
        const T value = std::get<T>(std::pair(cell.integer, cell.real));
        values_.push_back(cell.is_number() ? value : missing_value<T>());
      }
    });
  }

  const Description& description() const override { return description_; }

  void read(int64_t row, int64_t column, const Block& to, int /*threads*/) override {
    for (int64_t index = 0; index < to.rows(); ++index) {
      std::copy_n(&values_[(row + index) * description_.shape[1] + column], to.columns(),
                  to.as<T>().address() + index * to.columns());
    }
  }

 private:
  Description description_;
  std::vector<T> values_;
};

}  // namespace

std::unique_ptr<ArrayReader> table_array(const Table& table, const std::vector<int64_t>& columns) {
  table.require_numbers(columns);
  if (std::ranges::all_of(columns, [&](int64_t column) { return table.profile(column).all_integers; })) {
    return std::make_unique<TableArray<int64_t>>(table, columns);
  }
  return std::make_unique<TableArray<double>>(table, columns);
}

}  // namespace rankwise::io
