#include "src/io/tables/joined_table.hpp"

#include "src/io/sources/joined_array.hpp"

namespace rankwise::io {
namespace {

// A line of the whole is that of a file, plus this many for each file before it.
constexpr int64_t lines_per_file = int64_t{1} << 40;

class JoinedTable final : public Table {
 public:
  JoinedTable(const Source& source, const ReadOptions& options, std::vector<TablePointer> tables)
      : Table(source, options, tables.front()->reader_of(0)) {
    const Table& first = *tables.front();
    selection_ = first.selection();
    name_prefix_ = first.name_prefix();
    first_ = first.first_record();
    form_ = first.form();
    form_.empty_rows = form_.total_line = 0;
    profiles_.resize(first.columns());
    for (TablePointer& table : tables) add(std::move(table), first);
  }

  std::string place(int64_t line) const override {
    const int64_t file = (line + 1) / lines_per_file;  // A stored table has a line -1.
    return files_[file].table->place(line - file * lines_per_file);
  }
  bool counts_missing() const override {
    return std::ranges::all_of(files_, [](const File& file) { return file.table->counts_missing(); });
  }

  ElementType type(int64_t column) const override {
    const ElementType first = files_.front().table->type(column);
    const auto is_alike = [&](const File& file) { return file.table->type(file.columns[column]) == first; };
    return std::ranges::all_of(files_, is_alike) ? first : Table::type(column);
  }

  const CellReader& reader_of(int64_t part) const override {
    return files_[parts_[part].first].table->reader_of(parts_[part].second);
  }

  void visit_rows(int64_t part, const std::vector<int64_t>& wanted, const RowVisitor& visit) const override {
    const File& file = files_[parts_[part].first];
    const int64_t lines_before = parts_[part].first * lines_per_file;
    std::vector<std::string_view> row(columns());
    file.table->visit_rows(parts_[part].second, file.own(wanted), [&](int64_t line, Cells cells) {
      for (const int64_t column : wanted) row[column] = cells[file.columns[column]];
      visit(lines_before + line, row);
    });
  }

  /// Numbers that are stored as such are read when they are needed.
  CodedColumns read_own_rows(const std::vector<int64_t>& wanted,
                             const std::vector<bool>& as_text) const override {
    if (std::ranges::count(as_text, true) > 0 || !stores_as_numbers(wanted))
      return Table::read_own_rows(wanted, as_text);
    return {joined_array(path_, std::ssize(files_), [files = files_, wanted, as_text](int64_t index) {
      return files[index].table->read_columns(files[index].own(wanted), as_text).array;
    })};
  }

  bool stores_as_numbers(const std::vector<int64_t>& wanted) const override {
    return std::ranges::all_of(
        files_, [&](const File& file) { return file.table->stores_as_numbers(file.own(wanted)); });
  }

 private:
  struct File {
    std::shared_ptr<const Table> table;
    std::vector<int64_t> columns;  ///< Its own for each of the first file's.

    std::vector<int64_t> own(std::vector<int64_t> wanted) const {
      for (int64_t& column : wanted) column = columns[column];
      return wanted;
    }
  };

  std::vector<int64_t> match_columns(const Table& table, const Table& first) const {
    if (table.columns() != columns() || table.has_written_header() != has_written_header()) {
      const auto shape = [](const Table& each) {
        return counted(each.columns(), "column") +
               (each.has_written_header() ? " under a header" : " without a header");
      };
      throw bad_input("{} has {}, and {} has {}; the files of a pattern need the same columns", first.path(),
                      shape(first), table.path(), shape(table));
    }
    std::vector<int64_t> own = table.all_columns();
    std::vector<bool> is_taken(own.size());
    const bool goes_by_name =
        has_written_header() || (has_header() && table.has_header() &&
                                 std::ranges::is_permutation(first_.cells, table.first_record().cells));
    for (int64_t column = 0; goes_by_name && column < columns(); ++column) {
      const std::string& wanted = first_.cells[column];
      if (table.first_record().cells[column] != wanted) own[column] = table.find_name(wanted).value_or(-1);
      if (own[column] < 0 || own[column] >= columns() || is_taken[own[column]]) {
        throw table.error_at(
            table.first_record().line,
            "there is no column {} as in {}; the files of a pattern need the same header, or --header no",
            excerpt(wanted), first.path());
      }
      is_taken[own[column]] = true;
    }
    return own;
  }

  void add(TablePointer table, const Table& first) {
    const std::vector<int64_t> own = match_columns(*table, first);
    const int64_t index = std::ssize(files_);
    for (int64_t column = 0; column < columns(); ++column) {
      if (table->profile(own[column]).needs_text() != first.profile(column).needs_text()) {
        table->require_spelling(own[column]);
        first.require_spelling(column);
      }
      profiles_[column].merge(table->profile(own[column]), index * lines_per_file);
      for (std::string& value : table->declared_values(own[column]))
        declared_[column].push_back(std::move(value));
      if (table->declared_values(own[column]).empty() != first.declared_values(column).empty())
        throw bad_input("only one of {} and {} declares the values of column {}", first.path(), table->path(),
                        name(column));
    }
    const int64_t rows_above = rows() + std::ssize(empty_rows_);
    for (const int64_t row : table->empty_rows()) empty_rows_.push_back(rows_above + row);
    if (form_.total_line == 0 && table->form().total_line > 0)
      form_.total_line = index * lines_per_file + table->form().total_line;
    for (int64_t part = 0; part < table->parts(); ++part) {
      parts_.emplace_back(index, part);
      part_starts_.push_back(rows() + table->rows_of(part).size());
    }
    form_.empty_rows += table->form().empty_rows;
    files_.push_back({std::move(table), own});
  }

  std::vector<File> files_;
  std::vector<std::pair<int64_t, int64_t>> parts_;  ///< A file, and its own part.
};

}  // namespace

TablePointer join_tables(const Source& source, const ReadOptions& options, std::vector<TablePointer> tables) {
  return std::make_unique<JoinedTable>(source, options, std::move(tables));
}

}  // namespace rankwise::io
