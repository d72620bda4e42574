// The inputs of knn and of trees: rows to learn from, and rows to be answered.
#pragma once

#include "src/cli/input_options.hpp"
#include "src/io/sources/schema.hpp"

namespace rankwise::cli {

struct LabelledRows {
  /// Rows by columns, as float16 or a type that `Points` takes. A row is an index along the row axis, and its
  /// columns are all other cells, in C order.
  ArrayPointer points;
  /// With one axis. Of queries, they are the true answers.
  std::optional<io::KeyArray> labels;
  /// Likewise: the weights of training rows, or the names of queries.
  std::optional<io::KeyArray> beside = {};

  /// Keeps the rows that `--rows` names.
  void choose_rows(const std::optional<RowChoice>& choice);
  /// Passes over a table's rows of empty cells, with a notice. The others keep their numbers in the row axis.
  void skip_empty_rows(const Logger& logger);
};

/// Refuses anything but one label for each of the points' rows, which it meets by its coordinate if both have
/// one.
io::KeyArray one_for_each_row(std::vector<io::KeyArray> keys, const std::string& option, const Array& points,
                              const io::ReadOptions& options);

/// Opens what an option names, before the values. Those of `source` itself then lack it, unless they are
/// among `features`. It is still to go through `one_for_each_row`.
std::vector<io::KeyArray> open_beside_values(const Invocation& invocation, const std::string& option,
                                             io::KeyType type, const io::Source& source,
                                             io::ReadOptions& options,
                                             const std::vector<std::string>& features = {});

/// The same for the names of rows, or none without the option. In text they stay as they are written.
std::vector<io::KeyArray> open_names(const Invocation& invocation, const std::string& option,
                                     const io::Source& source, io::ReadOptions& options,
                                     const std::vector<std::string>& features);

struct TrainingRows : LabelledRows {
  io::Schema schema;

  /// `label_option` may be empty. `open_values` is given options that leave out the labels.
  static TrainingRows open(const Invocation& invocation, const io::Source& source, io::ReadOptions options,
                           const std::string& label_option,
                           const std::function<io::Features(const io::ReadOptions&)>& open_values);
};

/// With the columns of `schema`, and true answers from `--truth` or from where the data has its labels.
LabelledRows open_queries(const Invocation& invocation, const io::Source& source, io::ReadOptions options,
                          const io::Schema& schema);

/// In order: those of text, and those that `--categorical` names. A table has found them already, `in_table`.
std::vector<int64_t> categorical_columns(const io::Schema& schema, const std::vector<std::string>& named,
                                         const std::vector<int64_t>& in_table);

/// How many rows a result along the rows of `points` has: the empty ones too.
int64_t rows_with_empty(const Array::Description& points);

/// For a result along the rows of `points`: their coordinate, or else their numbers unless those start at 0.
void add_row_coordinate(io::FileLayout& layout, const std::string& name, const Array::Description& points);

}  // namespace rankwise::cli
