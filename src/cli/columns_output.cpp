#include "src/cli/columns_output.hpp"

#include "src/io/writing/csv.hpp"

namespace rankwise::cli {

void ColumnsOutput::open(const std::vector<Dataset>& datasets) {
  const bool are_keys = !input_.keys.empty() && open_.empty();
  open_ = datasets;
  if (are_keys) return keys_.set_groups(datasets.front().shape.front());
  io::FileLayout layout = layout_of(datasets);
  std::map<size_t, io::TextDictionary> all_texts = texts();
  if (!input_.keys.empty()) all_texts.merge(keys_.add_to(layout, invocation_.world()));
  keys_.write(results_.emplace(team_, output(), std::move(layout), std::move(all_texts)));
}

void ColumnsOutput::write(const std::string& dataset, Indices start, Indices count, const void* values) {
  const size_t index = std::ranges::find(open_, dataset, &Dataset::name) - open_.begin();
  const Box box = box_at(start, count);
  const auto* const bytes = static_cast<const std::byte*>(values);
  return results_ ? results_->write(index, box, bytes) : keys_.take(index, box.front(), bytes);
}

io::CsvTable ColumnsOutput::table_of_columns() const {
  constexpr int64_t most_names_kept = 1 << 16;
  const int64_t columns = input_.columns();
  io::CsvTable table{columns * groups()};
  keys_.add_to(table, columns);
  std::vector<std::string> cells(std::min(columns, most_names_kept));
  for (int64_t column = 0; column < std::ssize(cells); ++column)
    cells[column] = io::csv_cell(input_.column_name(column));
  const auto name_of = [this, columns, cells = std::move(cells)](int64_t line, std::string& csv) {
    const int64_t column = line % columns;
    column < std::ssize(cells) ? void(csv += cells[column])
                               : io::append_cell(csv, input_.column_name(column));
  };
  const auto names_of = [this, columns](Range lines) {
    io::TextList names;
    std::string name;
    for (int64_t line = lines.begin; line < lines.end; ++line)
      names.push_back(columns > 1 || line == lines.begin ? name = input_.column_name(line % columns) : name);
    return io::TypedColumn::of("", std::move(names));
  };
  table.add("column", {.compute = name_of, .compute_typed = names_of});
  return table;
}

}  // namespace rankwise::cli
