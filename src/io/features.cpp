#include "src/io/features.hpp"

#include <fmt/format.h>

#include "src/io/array_views.hpp"
#include "src/io/hdf5_dataset.hpp"
#include "src/io/key_arrays.hpp"
#include "src/io/memory_array.hpp"
#include "src/io/numbers.hpp"
#include "src/io/open_array.hpp"
#include "src/io/table_array.hpp"
#include "src/io/text_codes.hpp"

namespace rankwise::io {
namespace {

ArrayPointer narrowest_array(Array::Description description, std::vector<double> values) {
  const bool are_floats = std::ranges::all_of(values, [](double value) {
    return !std::isfinite(value) ||
           (std::fabs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value);
  });
  if (!are_floats) return std::make_unique<MemoryArray<double>>(std::move(description), std::move(values));
  description.type = type_of<float>;
  return std::make_unique<MemoryArray<float>>(std::move(description),
                                              std::vector<float>(values.begin(), values.end()));
}

/// In rows of `width`, replaces the codes of one column.
void translate(std::span<double> cells, int64_t width, int64_t column, const std::vector<int64_t>& codes) {
  for (size_t cell = column; cell < cells.size(); cell += width) {
    if (!std::isnan(cells[cell])) cells[cell] = static_cast<double>(codes[static_cast<int64_t>(cells[cell])]);
  }
}

class Recoded final : public Array {
 public:
  Recoded(ArrayPointer doubles, std::map<int64_t, std::vector<int64_t>> codes)
      : Array(doubles->description()), original_(std::move(doubles)), codes_(std::move(codes)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    original_->read(box, to, threads);
    const std::span cells(reinterpret_cast<double*>(to), volume(box));
    for (const auto& [column, codes] : codes_) {
      if (box[1].contains(column)) translate(cells, box[1].size(), column - box[1].begin, codes);
    }
  }

 private:
  ArrayPointer original_;
  std::map<int64_t, std::vector<int64_t>> codes_;
};

}  // namespace

Features table_features(const Table& table, const std::vector<int64_t>& columns,
                        const std::function<bool(int64_t)>& is_text, const Console& console) {
  const int64_t width = std::ssize(columns);
  std::vector<std::optional<TextCodes>> codes(width);
  std::vector<int64_t> of_numbers;
  for (int64_t index = 0; index < width; ++index) {
    if (is_text(index)) {
      codes[index].emplace(table.declared_values(columns[index]));
      tell_of_kept_words(table, columns[index], console);
    } else {
      of_numbers.push_back(columns[index]);
    }
  }
  table.require_numbers(of_numbers);

  std::vector<double> values;
  values.reserve(table.rows() * width);
  Sighting rounded;
  table.for_each_row([&](int64_t line, auto cells) {
    for (int64_t index = 0; index < width; ++index) {
      const std::string_view text = cells[columns[index]];
      const Cell cell = table.read(text);
      if (auto& known = codes[index]) {
        values.push_back(cell.is_missing_text() ? std::nan("") : static_cast<double>(known->add(text)));
        continue;
      }
      values.push_back(cell.is_number() ? cell.real : std::nan(""));
      if (cell.kind == Cell::Kind::integer && static_cast<long double>(cell.integer) != cell.real)
        rounded.add(line, text);
    }
  });
  if (rounded) {
    console.warning(fmt::format("{}, line {}: integers as long as {} are rounded, and may become equal",
                                table.file().path, rounded.line, rounded.text));
  }

  ColumnTexts texts;
  for (int64_t index = 0; index < width; ++index) {
    if (const auto& known = codes[index]) {
      TextCodes::Order order = known->order();
      translate(values, width, index, order.place_of_code);
      texts[index] = std::move(order.texts);
    }
  }
  return {narrowest_array(describe_columns(table, columns), std::move(values)), std::move(texts)};
}

Features array_features(const Source& source, const ReadOptions& options, const Console& console) {
  if (holds_one_array(source) || source.selection.empty()) return {open_array(source, options, console)};
  Source chosen{source.path, {}};
  bool has_text = false;
  for (const hdf5::Dataset& dataset : hdf5::open_datasets(source, options.ignore, false)) {
    chosen.selection.push_back(dataset.name);
    has_text = has_text || hdf5::reading(source.path, [&] { return dataset.holds_text(); });
  }
  if (!has_text) return {open_array(source, options, console)};

  ColumnTexts texts;
  std::vector<ArrayPointer> columns;
  for (KeyArray& column : open_keys(chosen, options, console, true)) {
    if (column.texts) texts[std::ssize(columns)] = std::move(*column.texts);
    columns.push_back(std::move(column.array));
  }
  return {side_by_side(source.path, std::move(columns)), std::move(texts)};
}

ArrayPointer recoded(Features features, const ColumnTexts& known, const Console& console) {
  const Array::Description description = features.array->description();
  const auto name_of = [&](int64_t column) {
    return column < std::ssize(description.column_names) ? description.column_names[column]
                                                         : std::to_string(column);
  };
  for (const auto& [column, texts] : features.texts) {
    if (!known.contains(column))
      throw bad_input("{}: column {} holds text, and numbers are needed", description.label, name_of(column));
  }
  if (known.empty()) return std::move(features.array);

  std::map<int64_t, std::vector<int64_t>> codes;
  for (const auto& [column, texts] : known) {
    if (!features.texts.contains(column))
      throw bad_input("{}: column {} holds numbers, and text is needed", description.label, name_of(column));
    TextCodes in_training(texts);
    Sighting strangers;
    std::vector<int64_t>& own = codes[column];
    for (const std::string& text : features.texts[column]) {
      const int64_t code = in_training.add(text);
      own.push_back(code < std::ssize(texts) ? code : -1);
      if (own.back() < 0) strangers.add(0, text);
    }
    if (!strangers) continue;
    const std::string message =
        fmt::format("{}: column {} has {} that training did not have, such as {}", description.label,
                    name_of(column), counted(strangers.count, "value"), excerpt(strangers.text));
    strangers.count == std::ssize(own) ? console.warning(message) : console.notice(message);
  }
  return std::make_unique<Recoded>(widened(std::move(features.array), type_of<double>), std::move(codes));
}

}  // namespace rankwise::io
