// Columns of numbers and of text, whatever files they come from.
#pragma once

#include <functional>

#include "src/core/base/array.hpp"
#include "src/core/base/logger.hpp"
#include "src/io/tables/column_profile.hpp"
#include "src/io/tables/parsed_rows.hpp"
#include "src/io/tables/text_dictionary.hpp"
#include "src/io/text/records.hpp"

namespace rankwise::io {

/// For each column of text, its different values in order.
using ColumnTexts = std::map<int64_t, std::vector<std::string>>;

/// Columns of numbers and of text together, as one array of numbers.
struct Features {
  ArrayPointer array;  ///< A text is its position among those of its column.
  ColumnTexts texts = {};
};

/// The same, with texts that may be spread over the ranks.
struct CodedColumns {
  ArrayPointer array;
  std::map<int64_t, TextDictionary> texts = {};
};

struct HeaderVerdict {
  bool is_header = false;
  bool is_certain = false;  ///< Otherwise another kind of table could judge it otherwise.
  std::string doubt = {};   ///< Why `--header` has to say.
};

/// Opening learns what each column holds. Values that it has not kept are read in a second pass, in parts
/// that ranks and threads share. Where a row stands in its file is called its line, whatever the format.
class Table : public std::enable_shared_from_this<Table> {
 public:
  struct FirstRecord {
    std::vector<std::string> cells;
    int64_t line = 0;
  };

  /// What a kind of table knows about its own first line.
  struct Conventions {
    /// Whether it is a header. Without an answer, the rules of all tables decide.
    std::function<std::optional<HeaderVerdict>(const Table&)> is_header;
    /// May refuse it with a better message than that its width is wrong.
    std::function<void(const Table&)> check = {};
    /// At one of these widths, an empty last column is a column.
    std::vector<int64_t> widths = {};
    /// Whether `read_columns` is likely to follow, for which a text's numbers are then kept.
    bool reads_columns = true;
    /// Set for graphs alone. Whether a line has the usual names for the ends of edges.
    std::function<bool(std::span<const std::string>)> names_ends = {};
  };

  /// How the text of the table is laid out.
  struct Form {
    char delimiter = 0;  ///< None if it is not text, or declares its columns.
    bool has_title = false;
    bool has_header = false;
    bool header_is_certain = false;    ///< Otherwise another kind of table could judge it otherwise.
    bool names_are_commented = false;  ///< The header is a comment, which may also be prose.
    int64_t empty_rows = 0;            ///< Rows of empty cells, also those at either end.
    int64_t total_line = 0;            ///< Of a last row that starts with "Total".
    std::string first_comment = {};    ///< Above the table.
  };

  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  virtual ~Table() = default;

  const std::string& path() const { return path_; }
  /// Such as "a.csv, line 7".
  virtual std::string place(int64_t line) const = 0;

  template <class... Args>
  Refusal error_at(int64_t line, fmt::format_string<Args...> cause, Args&&... args) const {
    return bad_input("{}: {}", place(line), fmt::format(cause, std::forward<Args>(args)...));
  }

  const FirstRecord& first_record() const { return first_; }
  /// Empty if it is not known.
  const std::vector<std::string>& second_record() const { return second_; }
  const Form& form() const { return form_; }
  bool has_header() const { return form_.has_header; }
  bool has_written_header() const { return has_header() && !form_.names_are_commented; }
  /// The numbers of the rows of empty cells between other rows. Only `with_empty_rows` puts them in.
  const std::vector<int64_t>& empty_rows() const { return empty_rows_; }
  /// Without the header and empty rows. While conventions are asked, without the first record.
  int64_t rows() const { return part_starts_.back() - part_starts_.front(); }
  int64_t columns() const { return std::ssize(profiles_); }
  const ColumnProfile& profile(int64_t column) const { return profiles_[column]; }
  /// From the header, or else the position.
  std::string name(int64_t column) const;
  /// For messages.
  std::string list_names(const std::vector<int64_t>& columns) const;
  /// Empty unless the file lists them.
  std::vector<std::string> declared_values(int64_t column) const;
  /// Of a column of numbers.
  virtual ElementType type(int64_t column) const {
    return profile(column).all_integers ? type_of<int64_t> : type_of<double>;
  }
  /// False if the profiles come from the types alone, and so count no missing values.
  virtual bool counts_missing() const { return true; }

  /// Whether its type is one of dates or times. As text those are in ISO 8601.
  virtual bool declares_times(int64_t /*column*/) const { return false; }
  /// Also true of text that starts with one.
  bool looks_like_times(int64_t column) const;
  /// Empty unless the column has a type that cannot be read.
  virtual std::string unread_type(int64_t /*column*/) const { return ""; }
  /// Whether its type is one of bytes, which are read only if they are text.
  virtual bool declares_bytes(int64_t /*column*/) const { return false; }
  /// As `--date-format` gives it.
  const std::string& date_format() const { return date_format_; }

  /// Among the cells of the first record, whatever their case.
  std::optional<int64_t> find_name(const std::string& name) const;
  std::vector<int64_t> all_columns() const;
  /// The columns that the source selects, or all of them.
  std::vector<int64_t> selected() const;
  const std::vector<std::string>& selection() const { return selection_; }
  /// May stand before the name of a column.
  const std::string& name_prefix() const { return name_prefix_; }
  std::vector<int64_t> find_columns(const std::vector<std::string>& selection) const;

  /// Applies `--text`, `--numbers` and `--rows` to the profiles.
  void apply_types(const ReadOptions& options);
  /// Refuses a column that would be text because of a few words among its numbers.
  void refuse_stray_words(int64_t column, std::string_view other_remedy = {}) const;
  /// For columns that become float64. Refuses an integer that would change.
  void refuse_rounding(const std::vector<int64_t>& columns) const;
  void require_readable(int64_t column) const;
  /// Refuses columns that have a word, or whose common decimal mark is in doubt.
  void require_numbers(const std::vector<int64_t>& columns) const;

  /// For a column that is needed as text. Refuses one that is stored as numbers whose spelling is in doubt.
  void require_spelling(int64_t column) const;

  const ReadTeam& team() const { return team_; }
  int64_t parts() const { return std::ssize(part_starts_) - 1; }
  Range rows_of(int64_t part) const { return {part_starts_[part], part_starts_[part + 1]}; }
  virtual const CellReader& reader_of(int64_t /*part*/) const { return reader_; }
  Cell read(std::string_view text) const { return reader_.read(text); }

  using RowVisitor = std::function<void(int64_t line, Cells)>;
  /// Only the cells of `columns` are sure to be filled. Threads may visit different parts at once.
  virtual void visit_rows(int64_t part, const std::vector<int64_t>& columns,
                          const RowVisitor& visit) const = 0;
  /// All rows, on this rank alone.
  void for_each_row(const std::vector<int64_t>& columns, const RowVisitor& visit) const;

  /// Collective. Two axes, in a type that holds the numbers of all `columns`, which have no words unless
  /// `as_text` is set for them. The array may outlive the caller's pointer to the table.
  Features read_columns(const std::vector<int64_t>& columns, const std::vector<bool>& as_text,
                        Holding holding = Holding::all_rows) const;
  /// Collective. The same for one column of text, held as the options have it for keys.
  CodedColumns read_key_texts(int64_t column) const;
  /// Collective. Held likewise, with one axis and the empty rows: int64 seconds since 1970, on the clock by
  /// which the times are written.
  ArrayPointer read_times(int64_t column) const;
  /// As the options have it.
  Holding holding_of_values() const { return of_values_; }
  Holding holding_of_keys() const { return of_keys_; }
  /// Whether its numbers lie in memory already.
  virtual bool keeps(int64_t /*column*/) const { return false; }
  /// If so, reading them as numbers is not collective, and holds nothing in memory.
  virtual bool stores_as_numbers(const std::vector<int64_t>& /*columns*/) const { return false; }

 protected:
  Table(const Source& source, const ReadOptions& options, CellReader reader)
      : path_(source.path),
        selection_(source.selection),
        team_(options.team),
        reader_(std::move(reader)),
        date_format_(options.date_format),
        of_values_(options.of_values),
        of_keys_(options.of_keys),
        spreads_key_texts_(options.spreads_key_texts),
        rounds_integers_(options.rounds_integers),
        names_numbers_(!options.as_numbers.empty()) {}

  /// Collective. As `read_columns`, but if the description has shards, only this rank's can be read.
  virtual CodedColumns read_own_rows(const std::vector<int64_t>& columns,
                                     const std::vector<bool>& as_text) const;
  /// Collective. This rank's rows of a column that `declares_times`.
  virtual ArrayPointer read_declared_times(int64_t /*column*/) const { return nullptr; }

  /// Collective. Room for this rank's rows, of which integers have a marker if the profiles show gaps, or
  /// `has_gaps`.
  template <class T>
  std::unique_ptr<ParsedRows<T>> make_own_rows(const std::vector<int64_t>& columns,
                                               bool has_gaps = false) const {
    SpillBuffer memory(own_rows().size() * std::ssize(columns) * int64_t{sizeof(T)}, team_.kept_bytes,
                       team_.scratch);
    Array::Description description = describe_own_rows(columns, type_of<T>, memory.is_spilled());
    if (has_gaps) description.marker = std::numeric_limits<int64_t>::min();
    return std::make_unique<ParsedRows<T>>(std::move(description), own_rows(), std::move(memory));
  }

  /// Collective. `lists` has, by their places in `columns`, the texts whose codes each of this rank's parts
  /// has put in `array`. Those become the codes of one dictionary for each place.
  template <class T>
  std::map<int64_t, TextDictionary> settle_codes(const ParsedRows<T>& array,
                                                 const std::vector<int64_t>& columns,
                                                 std::map<int64_t, std::vector<TextList>> lists) const;

  TextOrder order_of(int64_t column) const { return {declared_values(column), !declared_.contains(column)}; }
  /// The rows of this rank's parts, and those of each rank's unless all have all.
  Range own_rows() const;
  std::vector<Range> shards() const;

  void name_columns(std::vector<std::string> names) {
    column_of_name_.clear();
    first_.cells = std::move(names);
  }
  Array::Description describe(const std::vector<int64_t>& columns, ElementType type) const;
  /// Collective. With the shards.
  Array::Description describe_own_rows(const std::vector<int64_t>& columns, ElementType type,
                                       bool is_spilled) const;

  std::string path_;
  std::vector<std::string> selection_;
  std::string name_prefix_;
  ReadTeam team_;
  CellReader reader_;
  FirstRecord first_;
  std::vector<std::string> second_;
  Form form_;
  std::vector<int64_t> empty_rows_;
  std::vector<int64_t> part_starts_{0};
  std::vector<ColumnProfile> profiles_;
  ColumnTexts declared_;

 private:
  template <class T>
  CodedColumns parse_columns(const std::vector<int64_t>& columns, const std::vector<bool>& as_text) const;
  /// Collective. Lets any rank read the rows of the others.
  void share_rows(CodedColumns& own, const std::vector<int64_t>& columns, Holding holding) const;
  TextDictionary read_texts_alone(int64_t column) const;

  std::string date_format_;
  Holding of_values_;
  Holding of_keys_;
  bool spreads_key_texts_;
  bool rounds_integers_;
  bool names_numbers_;
  /// The first cell of each name, or -1 for a name that several have. Made when it is first needed.
  mutable std::map<std::string_view, int64_t> column_of_name_;
};

using TablePointer = std::shared_ptr<Table>;

/// Whether `text` is a name above a column of numbers or booleans, as a header has them.
bool heads_values(const std::string& text, const ColumnProfile& column, const CellReader& reader);

/// With the table's empty rows between those of `array`, as missing values.
ArrayPointer with_empty_rows(const Table& table, ArrayPointer array);

std::vector<int64_t> without(std::vector<int64_t> columns, std::vector<int64_t> others);

/// The first and last column that a position, a range, "first" or "last" names. They need not exist.
std::optional<std::pair<int64_t, int64_t>> columns_by_position(const std::string& item, int64_t columns);

}  // namespace rankwise::io
