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
std::map<int64_t, TextDictionary> Table::settle_codes(const ParsedRows<T>& array,
                                                      const std::vector<int64_t>& columns,
                                                      std::map<int64_t, std::vector<TextList>> lists) const {
  std::map<int64_t, TextDictionary> texts;
  std::vector<std::pair<int64_t, CodedTexts>> orders;
  while (!lists.empty()) {
    auto own = lists.extract(lists.begin());
    orders.emplace_back(
        own.key(), make_dictionary(team_, parts(), std::move(own.mapped()), order_of(columns[own.key()])));
    texts[own.key()] = orders.back().second.texts;
  }
  const int64_t width = std::ssize(columns);
  team_.run(parts(), [&](int64_t part) {
    for (const Range turn : (orders.empty() ? Range() : rows_of(part)).pieces(array.rows_per_turn())) {
      for (const auto& [index, order] : orders) {
        const int64_t* const codes = order.codes[part - team_.own(parts()).begin].data();
        for (int64_t row = 0; row < turn.size(); ++row) {
          T& code = array.row(turn.begin)[row * width + index];
          if (!is_missing(code)) code = static_cast<T>(codes[static_cast<int64_t>(code)]);
        }
      }
      array.page_out(turn);
    }
  });
  return texts;
}

template std::map<int64_t, TextDictionary> Table::settle_codes(
    const ParsedRows<int64_t>&, const std::vector<int64_t>&, std::map<int64_t, std::vector<TextList>>) const;
template std::map<int64_t, TextDictionary> Table::settle_codes(
    const ParsedRows<double>&, const std::vector<int64_t>&, std::map<int64_t, std::vector<TextList>>) const;

template <class T>
CodedColumns Table::parse_columns(const std::vector<int64_t>& columns,
                                  const std::vector<bool>& as_text) const {
  const int64_t width = std::ssize(columns);
  std::vector<std::pair<int64_t, int64_t>> of_numbers;  // The place in a row of the array, and the column.
  std::vector<std::pair<int64_t, int64_t>> of_texts;
  for (int64_t index = 0; index < width; ++index)
    (as_text[index] ? of_texts : of_numbers).emplace_back(index, columns[index]);

  auto array = make_own_rows<T>(columns);
  const Range own = team_.own(parts());
  std::map<int64_t, std::vector<TextList>> found;
  for (const auto& entry : of_texts) found[entry.first].resize(own.size());
  team_.run(parts(), [&](int64_t part) {
    const CellReader& reader = reader_of(part);
    std::vector<CellCoder<T>> coders(of_texts.size());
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
        values[index] = missing_value<T>();
        if (!reader.read(cells[column]).is_missing_text()) coders[text].add(cells[column], &values[index]);
      }
    });
    for (size_t text = 0; text < coders.size(); ++text)
      found.at(of_texts[text].first)[part - own.begin] = std::move(coders[text]).finish();
    array->page_out(turn);
  });

  std::map<int64_t, TextDictionary> texts = settle_codes(*array, columns, std::move(found));
  return {std::move(array), std::move(texts)};
}

ArrayPointer with_empty_rows(const Table& table, ArrayPointer array) {
  return with_missing_rows(std::move(array), table.empty_rows());
}

void Table::share_rows(CodedColumns& own, const std::vector<int64_t>& columns, Holding holding) const {
  if (own.array->description().shards.empty()) return;
  own.array = holding == Holding::all_rows ? with_all_rows(*this, *own.array)
                                           : with_own_rows(*this, std::move(own.array), columns, own.texts);
}

Features Table::read_columns(const std::vector<int64_t>& columns, const std::vector<bool>& as_text,
                             Holding holding) const {
  CodedColumns coded = read_own_rows(columns, as_text);
  ColumnTexts texts;
  for (auto& [index, dictionary] : coded.texts) {
    dictionary.gather();
    texts[index] = dictionary.all().strings();
  }
  share_rows(coded, columns, holding);
  return {std::move(coded.array), std::move(texts)};
}

CodedColumns Table::read_key_texts(int64_t column) const {
  CodedColumns coded = read_own_rows({column}, {true});
  TextDictionary& texts = coded.texts.at(0);
  if (!spreads_key_texts_) texts.gather();
  if (texts.is_spread()) {
    texts.read_alone = [table = shared_from_this(), column, size = texts.size()] {
      TextDictionary all = table->read_texts_alone(column);
      if (all.size() != size) throw bad_input("{} has changed while it was being read", table->path());
      return all;
    };
  }
  share_rows(coded, {column}, of_keys_);
  return coded;
}

TextDictionary Table::read_texts_alone(int64_t column) const {
  const ReadTeam alone = team_.alone();
  std::vector<TextList> lists(parts());
  alone.run(parts(), [&](int64_t part) {
    TextCodes codes;
    visit_rows(part, {column}, [&](int64_t /*line*/, Cells cells) {
      if (!reader_of(part).read(cells[column]).is_missing_text()) codes.add(cells[column]);
    });
    lists[part] = std::move(codes).texts();
  });
  return make_dictionary(alone, parts(), std::move(lists), order_of(column)).texts;
}

CodedColumns Table::read_own_rows(const std::vector<int64_t>& columns,
                                  const std::vector<bool>& as_text) const {
  for (size_t index = 0; index < columns.size(); ++index) {
    if (!as_text[index] && !profile(columns[index]).all_integers)
      return parse_columns<double>(columns, as_text);
  }
  return parse_columns<int64_t>(columns, as_text);
}

}  // namespace rankwise::io
