#include "src/io/tables/stored_table.hpp"

#include <fmt/ranges.h>

#include <mutex>

#include "comm/partition.hpp"
#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/picked_columns.hpp"
#include "src/io/datasets/dataset_array.hpp"
#include "src/io/tables/header.hpp"

namespace rankwise::io {
namespace {

constexpr int64_t least_rows_per_part = 1 << 14;

/// HDF5 and netCDF take one thread at a time.
std::mutex library_turn;

/// Refuses a code that stands for no text.
class CheckedCodes final : public Array {
 public:
  CheckedCodes(ArrayPointer codes, std::vector<int64_t> counts)
      : Array(codes->description()), codes_(std::move(codes)), counts_(std::move(counts)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    codes_->read(box, to, threads);
    const auto* code = reinterpret_cast<const int64_t*>(to);
    for (int64_t row = box[0].begin; row < box[0].end; ++row) {
      for (int64_t column = box[1].begin; column < box[1].end; ++column, ++code) {
        if (!is_missing(*code) && (*code < 0 || *code >= counts_[column]))
          throw bad_input("{}, row {}: {} is the code of no text; the file is damaged", description().label,
                          row, *code);
      }
    }
  }

 private:
  ArrayPointer codes_;
  std::vector<int64_t> counts_;
};

ReadOptions as_stored(ReadOptions options, const StoredContents& contents) {
  if (contents.decimal) options.decimal = contents.decimal;
  options.decimal_is_inferred = false;  // The columns that it concerns are marked.
  return options;
}

class StoredTable final : public Table {
 public:
  StoredTable(StoredContents contents, const Source& source, const ReadOptions& options,
              const Conventions& conventions)
      : Table(source, options, CellReader(as_stored(options, contents), contents.delimiter)),
        contents_(std::move(contents)),
        names_missing_(!options.missing.empty()) {
    if (contents_.rows == 0) throw bad_input("{} holds no data", path_);
    first_ = {contents_.first_cells, no_row};
    form_ = contents_.form;
    name_prefix_ = contents_.name_prefix;
    empty_rows_ = contents_.empty_rows;
    const auto count =
        static_cast<int>(std::clamp<int64_t>(contents_.rows / least_rows_per_part, 1, team_.workers));
    for (int part = 0; part < count; ++part)
      part_starts_.push_back(Partition(contents_.rows, count).share(part).end);
    for (const StoredColumn& column : contents_.columns) {
      if (column.are_declared && column.texts) declared_[columns()] = *column.texts;
      profiles_.push_back(profile_of(column));
      if (column.texts || column.read_texts) options.use->has_read_text = true;
    }
    if (!form_.header_is_certain) require_same_header(options, conventions);
  }

  std::string place(int64_t line) const override {
    return line == no_row ? path_ : fmt::format("{}, row {}", path_, line);
  }
  ElementType type(int64_t column) const override {
    return contents_.columns[column].texts ? Table::type(column) : contents_.columns[column].type;
  }
  bool counts_missing() const override { return contents_.counts_missing && !names_missing_; }

  bool stores_as_numbers(const std::vector<int64_t>& wanted) const override {
    return std::ranges::none_of(wanted, [&](int64_t column) {
      return contents_.columns[column].texts || contents_.columns[column].read_texts;
    });
  }

  void visit_rows(int64_t part, const std::vector<int64_t>& wanted, const RowVisitor& visit) const override {
    constexpr int64_t cells_at_once = 1 << 18;
    std::vector<std::string_view> cells(columns());
    for (const Range rows : rows_of(part).pieces(ceil_div(cells_at_once, std::ssize(wanted)))) {
      std::vector<std::vector<std::string>> spelt;
      spelt.reserve(wanted.size());
      for (const int64_t column : wanted) spelt.push_back(spell(contents_.columns[column], rows));
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        for (size_t index = 0; index < wanted.size(); ++index)
          cells[wanted[index]] = spelt[index][row - rows.begin];
        visit(row, cells);
      }
    }
  }

  /// Columns that are wanted in another form than the stored one go by way of their text.
  CodedColumns read_own_rows(const std::vector<int64_t>& wanted,
                             const std::vector<bool>& as_text) const override {
    std::map<int64_t, TextDictionary> texts;
    std::vector<ArrayPointer> matrices;
    std::map<size_t, size_t> place_of_matrix;
    std::vector<PickedColumn> picked;
    for (int64_t index = 0; index < std::ssize(wanted); ++index) {
      const StoredColumn& column = contents_.columns[wanted[index]];
      if (column.read_texts || column.texts.has_value() != as_text[index] ||
          (column.texts && (names_missing_ || (!column.are_declared && repeats_a_boolean(*column.texts)))))
        return Table::read_own_rows(wanted, as_text);
      if (column.texts) texts[index] = TextDictionary(TextList(*column.texts));
      const auto [known, is_new] = place_of_matrix.emplace(column.matrix, matrices.size());
      if (is_new) matrices.push_back(open_matrix(column.matrix));
      picked.push_back({known->second, column.column});
    }
    const Array::Description plain = describe(wanted, type_of<int64_t>);
    ArrayPointer array = picked_columns(plain, std::move(matrices), std::move(picked));
    if (plain.marker) return {std::move(array), std::move(texts)};
    Array::Description complete = array->description();
    if (texts.empty()) complete.marker.reset();
    return {redescribed(std::move(array), complete), std::move(texts)};
  }

 private:
  static constexpr int64_t no_row = -1;

  /// What its texts are depends on the options, but not how many of its cells are numbers.
  ColumnProfile profile_of(const StoredColumn& column) const {
    if (!column.texts) return column.profile;
    ColumnProfile profile;
    for (const std::string& text : *column.texts) profile.add(read(text), no_row, text);
    profile.numbers = column.profile.numbers;
    profile.missing_texts = column.profile.missing_texts;
    if (profile.words) profile.words.count = std::max<int64_t>(column.profile.words.count, 1);
    if (profile.booleans > 0 && !profile.not_a_number && contents_.counts_missing) {
      profile.words.count = std::min(profile.words.count, column.profile.words.count);
      profile.booleans = std::max<int64_t>(
          1, contents_.rows - profile.numbers - profile.missing_texts - profile.words.count);
    }
    profile.is_quoted = column.profile.is_quoted;
    profile.has_grouped = column.profile.has_grouped;
    profile.spaced_integers = column.profile.spaced_integers;
    profile.is_declared_text = column.profile.is_declared_text;
    if (profile.is_declared_text) profile.leading_zeros = false;
    return profile;
  }

  void require_same_header(const ReadOptions& options, const Conventions& conventions) {
    // They judge the first record by the rows below it.
    part_starts_.front() = has_header() ? 0 : 1;
    for (ColumnProfile& profile : profiles_) profile.repeats_first = !has_header();
    if (conventions.check) conventions.check(*this);
    HeaderVerdict verdict = judge_header(*this, options, conventions);
    if (!verdict.doubt.empty() && rows() > 0) {
      for (const StoredColumn& column : contents_.columns)
        second_.push_back(spell(column, Range{0, 1}.shifted(part_starts_.front())).front());
      verdict = judge_header(*this, options, conventions);
    }
    part_starts_.front() = 0;
    if (!verdict.doubt.empty() && options.header != has_header()) {
      throw bad_input(
          "{}, first line: {}; give --header {} to take it as it was converted, or convert it again with "
          "--header {}",
          path_, verdict.doubt, has_header() ? "yes" : "no", has_header() ? "no" : "yes");
    }
    if (!verdict.doubt.empty() || verdict.is_header == has_header()) return;
    throw bad_input(
        "{} was converted {} a header, and here its first line, {}, looks like {}; convert it again with "
        "--header yes or --header no",
        path_, has_header() ? "with" : "without", excerpt(fmt::to_string(fmt::join(first_.cells, ", "))),
        has_header() ? "data" : "one");
  }

  ArrayPointer open_matrix(size_t matrix) const {
    ArrayPointer array = contents_.matrices[matrix]();
    std::vector<int64_t> counts;
    for (const StoredColumn& column : contents_.columns) {
      if (column.matrix != matrix || !column.texts) continue;
      counts.resize(array->description().shape.back());
      counts[column.column] = std::ssize(*column.texts);
    }
    return counts.empty() ? std::move(array)
                          : std::make_unique<CheckedCodes>(std::move(array), std::move(counts));
  }

  template <class T>
  std::vector<std::string> spell_as(const StoredColumn& column, Range rows,
                                    std::unique_lock<std::mutex>& turn) const {
    const std::vector<T> values = read_values<T>(*widened(open_matrix(column.matrix), type_of<T>),
                                                 {rows, {column.column, column.column + 1}}, 1);
    turn.unlock();
    std::vector<std::string> cells(values.size());
    for (size_t row = 0; row < values.size(); ++row) {
      const T value = values[row];
      if (is_missing(value)) continue;
      // "-0" would be read as an integer, and lose its sign.
      cells[row] = column.texts                        ? (*column.texts)[static_cast<int64_t>(value)]
                   : value == 0 && std::signbit(value) ? "-0.0"
                                                       : fmt::to_string(value);
      if (!column.texts && reader_.decimal() == ',') std::ranges::replace(cells[row], '.', ',');
    }
    return cells;
  }

  std::vector<std::string> spell(const StoredColumn& column, Range rows) const {
    std::unique_lock turn(library_turn);
    if (column.read_texts) return column.read_texts(rows);
    return column.type.is_integer() ? spell_as<int64_t>(column, rows, turn)
                                    : spell_as<double>(column, rows, turn);
  }

  StoredContents contents_;
  bool names_missing_;
};

}  // namespace

StoredColumn StoredColumn::of_numbers(size_t matrix, int64_t column, ElementType type, int64_t rows) {
  StoredColumn stored{matrix, column, type};
  stored.profile.numbers = rows;
  stored.profile.all_integers = type.is_integer() && type != type_of<uint64_t>;
  return stored;
}

StoredColumn StoredColumn::of_texts(std::function<std::vector<std::string>(Range rows)> read) {
  StoredColumn stored;
  stored.read_texts = std::move(read);
  stored.profile.is_declared_text = true;
  return stored;
}

TablePointer stored_table(StoredContents contents, const Source& source, const ReadOptions& options,
                          const Table::Conventions& conventions) {
  return std::make_unique<StoredTable>(std::move(contents), source, options, conventions);
}

StoredContents contents_of_matrix(std::function<ArrayPointer()> open) {
  const Array::Description matrix = open()->description();
  StoredContents contents{.rows = matrix.shape[0],
                          .first_cells = {},
                          .columns = {},
                          .matrices = {std::move(open)},
                          .form = {.header_is_certain = true}};
  for (int64_t column = 0; column < matrix.shape[1]; ++column) {
    contents.first_cells.push_back(std::to_string(column));
    contents.columns.push_back(
        StoredColumn::of_numbers(0, column, matrix.packing ? type_of<double> : matrix.type, contents.rows));
  }
  return contents;
}

StoredContents contents_of_datasets(const Source& source, const ReadOptions& options) {
  StoredContents contents;
  for (const DatasetPointer& dataset : DatasetFile::open(source.path)->choose(source.selection)) {
    Shape shape;
    if (dataset->holds_text()) {
      const auto found = std::make_shared<DatasetTexts>(dataset_texts(*dataset));
      shape = found->description.shape;
      contents.columns.push_back(StoredColumn::of_texts([found](Range rows) {
        return std::vector(found->texts.begin() + rows.begin, found->texts.begin() + rows.end);
      }));
    } else {
      const Array::Description found = dataset_array(*dataset, options)->description();
      shape = found.shape;
      contents.columns.push_back(StoredColumn::of_numbers(
          contents.matrices.size(), 0, found.packing ? type_of<double> : found.type, volume(shape)));
      contents.matrices.emplace_back([path = source.path, name = dataset->name, options] {
        return merged(flattened(dataset_array(*DatasetFile::open(path)->choose_one({name}), options)),
                      {1, 1});
      });
    }
    if (contents.first_cells.empty()) contents.rows = volume(shape);
    if (volume(shape) != contents.rows || std::ranges::count(shape, contents.rows) == 0)
      throw bad_input("{} has the shape {}, but datasets side by side must be vectors of one length",
                      dataset->label, fmt::join(shape, " x "));
    contents.first_cells.push_back(dataset->name);
  }
  return contents;
}

}  // namespace rankwise::io
