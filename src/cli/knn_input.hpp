// The inputs of knn: data, queries, and what is known about their rows.
#pragma once

#include "src/cli/input_options.hpp"
#include "src/cli/row_names.hpp"

namespace rankwise::cli {

struct KnnInput {
  /// Rows by coordinates, of a type that the device takes. In a self-join the queries are rows of the data.
  std::shared_ptr<Array> data;
  std::shared_ptr<Array> queries;
  bool is_self_join = false;
  DistanceMetric metric = DistanceMetric::euclidean;
  Scaling scale = Scaling::none;
  std::vector<int64_t> categorical;
  /// From `--label` or `--target`, with one axis, and the same for the queries.
  std::optional<io::KeyArray> labels;
  std::optional<io::KeyArray> truth;
  std::shared_ptr<const RowNames> names;
  std::shared_ptr<const RowNames> query_names;
  ArrayPointer answers;  ///< From `--recall`, with the rows numbered as the library does.

  /// `label_option` is "label", "target" or "".
  static KnnInput open(Invocation& invocation, const std::string& label_option,
                       std::optional<DistanceMetric> metric);

  /// In a self-join, where the queries are among the data.
  std::pair<int64_t, int64_t> own_rows() const;
};

}  // namespace rankwise::cli
