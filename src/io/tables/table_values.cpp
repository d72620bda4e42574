// The second pass over a table, which turns the cells of some columns into an array.
#include "comm/partition.hpp"
#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/tables/parsed_rows.hpp"
#include "src/io/tables/shared_rows.hpp"
#include "src/io/tables/table.hpp"
#include "src/io/tables/text_codes.hpp"

namespace rankwise::io {

Range Table::own_rows() const {
  const Range own = team_.own(parts());
  return {part_starts_[own.begin], part_starts_[own.end]};
}

std::vector<Range> Table::shards() const {
  std::vector<Range> all;
  for (int rank = 0; team_.shares(parts()) && rank < team_.world->size(); ++rank) {
    const Range theirs = Partition(parts(), team_.world->size()).share(rank);
    all.push_back({part_starts_[theirs.begin], part_starts_[theirs.end]});
  }
  return all;
}

Array::Description Table::describe_own_rows(const std::vector<int64_t>& columns, ElementType type,
                                            bool is_spilled) const {
  Array::Description description = describe(columns, type);
  description.shards = shards();
  // A column then costs as much to read as whole rows.
  if (std::ranges::max(team_.join(parts(), std::vector{is_spilled ? 1 : 0})) == 1)
    description.chunk_shape = {1, std::ssize(columns)};
  return description;
}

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

  SpillBuffer memory(own_rows().size() * width * int64_t{sizeof(T)}, team_.kept_bytes, team_.scratch);
  const Array::Description description = describe_own_rows(columns, type_of<T>, memory.is_spilled());
  auto array = std::make_unique<ParsedRows<T>>(description, own_rows(), std::move(memory));
  const Range own = team_.own(parts());
  std::vector<std::vector<TextCodes>> codes(of_texts.size(), std::vector<TextCodes>(own.size()));
  team_.run(parts(), [&](int64_t part) {
    const CellReader& reader = reader_of(part);
    Range turn = Range().shifted(rows_of(part).begin);
    const int64_t rows_per_turn = array->rows_per_turn();
    visit_rows(part, columns, [&](int64_t /*line*/, Cells cells) {
      if (turn.size() == rows_per_turn) array->page_out(std::exchange(turn, {turn.end, turn.end}));
      T* const values = array->row(turn.end++);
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
    array->page_out(turn);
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
    for (const Range turn : (orders.empty() ? Range() : rows_of(part)).pieces(array->rows_per_turn())) {
      for (int64_t row = turn.begin; row < turn.end; ++row) {
        for (size_t text = 0; text < orders.size(); ++text) {
          T& code = array->row(row)[of_texts[text].first];
          if (!is_missing(code))
            code = static_cast<T>(orders[text].place_of_code[part - own.begin][static_cast<int64_t>(code)]);
        }
      }
      array->page_out(turn);
    }
  });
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

Features Table::read_columns(const std::vector<int64_t>& columns, const std::vector<bool>& as_text,
                             Holding holding) const {
  Features features = read_own_rows(columns, as_text);
  if (features.array->description().shards.empty()) return features;
  // Holding only its own rows has a rank hold the texts twice.
  constexpr int64_t rows_per_text = 16;
  const auto has_few = [&](const auto& column) {
    return std::ssize(column.second) * rows_per_text <= rows();
  };
  const bool keeps_own =
      holding == Holding::own_rows && empty_rows_.empty() && std::ranges::all_of(features.texts, has_few);
  features.array = keeps_own ? with_own_rows(*this, std::move(features.array), columns, features.texts)
                             : with_all_rows(*this, *features.array);
  return features;
}

Features Table::read_own_rows(const std::vector<int64_t>& columns, const std::vector<bool>& as_text) const {
  for (size_t index = 0; index < columns.size(); ++index) {
    if (!as_text[index] && !profile(columns[index]).all_integers)
      return parse_columns<double>(columns, as_text);
  }
  return parse_columns<int64_t>(columns, as_text);
}

}  // namespace rankwise::io
