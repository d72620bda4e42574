// The second pass over a table, which turns the cells of some columns into an array.
#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/memory_array.hpp"
#include "src/io/tables/table.hpp"
#include "src/io/tables/text_codes.hpp"

namespace rankwise::io {

Array::Description Table::describe(const std::vector<int64_t>& columns, ElementType type) const {
  Array::Description description{path_, name(columns.front()), {rows(), std::ssize(columns)}, type};
  description.axes = {{"row"}, {"column"}};
  description.may_round = rounds_integers_ || names_numbers_;
  TableOrigin& origin = description.origin.emplace(TableOrigin{this->columns(), columns, {}});
  for (const int64_t column : columns) {
    description.column_names.push_back(name(column));
    if (has_header()) origin.names.push_back(first_.cells[column]);
    if (profile(column).decimal_commas) origin.has_decimal_commas = true;
    if (type.is_integer() && (profile(column).values() < rows() || !empty_rows_.empty() || !counts_missing()))
      description.marker = missing_value<int64_t>();
  }
  for (const int64_t column : columns) {
    if (description.marker && profile(column).has_lowest_integer && !profile(column).words)
      throw bad_input(
          "{0}: column {1} has {2}, which cannot be told from the gaps in the columns that are used. If it "
          "stands for a gap too, give --missing={2}",
          path_, excerpt(name(column)), missing_value<int64_t>());
  }
  return description;
}

template <class T>
Features Table::parse_columns(const std::vector<int64_t>& columns, const std::vector<bool>& as_text) const {
  const int64_t width = std::ssize(columns);
  std::vector<std::pair<int64_t, int64_t>> of_numbers;  // The place in a row of the array, and the column.
  std::vector<std::pair<int64_t, int64_t>> of_texts;
  for (int64_t index = 0; index < width; ++index)
    (as_text[index] ? of_texts : of_numbers).emplace_back(index, columns[index]);

  team_.require_memory(static_cast<double>(rows()) * static_cast<double>(width) * sizeof(T),
                       "the values of " + path_);
  auto array = std::make_unique<MemoryArray<T>>(describe(columns, type_of<T>));
  const Range own = team_.own(parts());
  std::vector<std::vector<TextCodes>> codes(of_texts.size(), std::vector<TextCodes>(own.size()));
  team_.run(parts(), [&](int64_t part) {
    const CellReader& reader = reader_of(part);
    T* row = array->values() + rows_of(part).begin * width;
    visit_rows(part, columns, [&](int64_t /*line*/, Cells cells) {
      T* const values = std::exchange(row, row + width);
      for (const auto& [index, column] : of_numbers) {
        const Cell cell = reader.read(cells[column]);
        values[index] =
            cell.has_value() ? std::get<T>(std::pair(cell.integer, cell.real)) : missing_value<T>();
      }
      for (size_t text = 0; text < of_texts.size(); ++text) {
        const auto [index, column] = of_texts[text];
        values[index] = reader.read(cells[column]).is_missing_text()
                            ? missing_value<T>()
                            : static_cast<T>(codes[text][part - own.begin].add(cells[column]));
      }
    });
  });

  ColumnTexts texts;
  std::vector<TextCodes::Order> orders;
  for (size_t text = 0; text < of_texts.size(); ++text) {
    orders.push_back(
        TextCodes::join(team_, parts(), std::move(codes[text]), declared_values(of_texts[text].second)));
    if (!declared_.contains(of_texts[text].second)) orders.back().fold_booleans();
    texts[of_texts[text].first] = std::move(orders.back().texts);
  }
  team_.run(parts(), [&](int64_t part) {
    for (int64_t row = rows_of(part).begin; !orders.empty() && row < rows_of(part).end; ++row) {
      for (size_t text = 0; text < orders.size(); ++text) {
        T& code = array->values()[row * width + of_texts[text].first];
        if (!is_missing(code))
          code = static_cast<T>(orders[text].place_of_code[part - own.begin][static_cast<int64_t>(code)]);
      }
    }
  });
  team_.complete(array->values(), width * int64_t{sizeof(T)}, part_starts_);
  return {std::move(array), std::move(texts)};
}

ArrayPointer with_empty_rows(const Table& table, ArrayPointer array) {
  const std::vector<int64_t>& empty = table.empty_rows();
  if (empty.empty()) return array;
  std::vector<int64_t> rows(table.rows() + empty.size());
  for (const int64_t row : empty) rows[row] = no_index;
  for (int64_t next = 0; int64_t & row : rows) row = row == no_index ? no_index : next++;
  Array::Description description = array->description();
  description.axes.front().empty_rows = empty;
  return taken(redescribed(std::move(array), std::move(description)), 0, std::move(rows));
}

Features Table::read_columns(const std::vector<int64_t>& columns, const std::vector<bool>& as_text) const {
  for (size_t index = 0; index < columns.size(); ++index) {
    if (!as_text[index] && !profile(columns[index]).all_integers)
      return parse_columns<double>(columns, as_text);
  }
  return parse_columns<int64_t>(columns, as_text);
}

}  // namespace rankwise::io
