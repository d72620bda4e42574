#include "src/io/tables/features.hpp"

#include <fmt/format.h>

#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/picked_columns.hpp"
#include "src/io/datasets/dataset.hpp"
#include "src/io/sources/key_arrays.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/text_codes.hpp"

namespace rankwise::io {
namespace {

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
                        const std::function<bool(int64_t)>& is_text, const Logger& logger) {
  std::vector<bool> as_text;
  std::vector<int64_t> of_numbers;
  for (const int64_t column : columns) {
    as_text.push_back(is_text(std::ssize(as_text)));
    if (as_text.back()) {
      table.require_spelling(column);
      tell_of_kept_words(table, column, logger);
    } else {
      of_numbers.push_back(column);
    }
  }
  table.require_numbers(of_numbers);
  table.refuse_rounding(of_numbers);
  Features features = table.read_columns(columns, as_text, table.holding_of_values());
  features.array = with_empty_rows(table, std::move(features.array));
  return features;
}

ArrayPointer narrowed(ArrayPointer array, const ReadTeam& team) {
  constexpr int64_t cells_at_once = 1 << 18;
  const Shape shape = array->description().shape;
  if (array->description().type.bytes < 8) return array;
  array = widened(std::move(array), type_of<double>);
  const auto is_float = [](double value) {
    return !std::isfinite(value) ||
           (std::fabs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value);
  };
  const std::vector<Range>& shards = array->description().shards;
  const Range own = shards.empty() ? team.own(shape[0]) : shards[team.world->rank()];
  const bool own_are_floats =
      std::ranges::all_of(split({own, {0, shape[1]}}, cells_at_once), [&](const Box& part) {
        return std::ranges::all_of(read_values<double>(*array, part, team.threads), is_float);
      });
  const std::vector<int> verdicts =
      team.join(std::max(shape[0], std::ssize(shards)), std::vector{own_are_floats ? 1 : 0});
  return std::ranges::min(verdicts) == 1 ? widened(std::move(array), type_of<float>) : std::move(array);
}

Features array_features(const Source& source, const ReadOptions& options, const Logger& logger) {
  if (kind_of(source) == SourceKind::one_array || source.selection.empty())
    return {open_array(source, options, logger)};
  Source chosen = source.selecting({});
  bool has_text = false;
  for (const DatasetPointer& dataset :
       DatasetFile::open(source.first_file().path)->choose(source.selection, options.ignore)) {
    chosen.selection.push_back(dataset->name);
    has_text = has_text || dataset->holds_text() || options.names(options.as_text, dataset->name);
  }
  if (!has_text) return {open_array(source, options, logger)};

  ColumnTexts texts;
  std::vector<ArrayPointer> columns;
  for (KeyArray& column : open_keys(chosen, options, logger, true)) {
    if (column.texts) texts[std::ssize(columns)] = column.texts->all().strings();
    columns.push_back(std::move(column.array));
  }
  return {side_by_side(source.path, std::move(columns)), std::move(texts)};
}

ArrayPointer recoded(Features features, const ColumnTexts& known, const Logger& logger) {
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
    const TextCodes in_training{TextList(texts)};
    Occurrences strangers;
    std::vector<int64_t>& own = codes[column];
    for (const std::string& text : features.texts[column]) {
      own.push_back(in_training.find(text));
      if (own.back() < 0) strangers.add(0, text);
    }
    if (!strangers) continue;
    const auto alike = std::ranges::find_if(
        texts, [&](const std::string& text) { return same_but_for_case(text, strangers.text()); });
    if (strangers.count == std::ssize(own) && alike != texts.end()) {
      throw bad_input(
          "{}: column {} has {} where training had {}, and no value that it had; spell them alike",
          description.label, name_of(column), strangers.quoted(), excerpt(*alike));
    }
    logger.notice(fmt::format("{}: column {} has {} that training did not have, such as {}",
                              description.label, name_of(column), counted(strangers.count, "value"),
                              strangers.quoted()));
  }
  return std::make_unique<Recoded>(widened(std::move(features.array), type_of<double>), std::move(codes));
}

}  // namespace rankwise::io
