// The inputs of knn: data, queries, and what is known about their rows.
#pragma once

#include "src/cli/input_options.hpp"

namespace rankwise::cli {

struct KnnInput {
  /// Rows by coordinates, of a type that the kernels take.
  ArrayPointer data;
  ArrayPointer queries;  ///< Null in a self-join.
  /// From `--label` or `--target`, with one axis, and the same for the queries.
  std::optional<io::KeyArray> labels;
  std::optional<io::KeyArray> truth;
  /// The `distance` of an ann-benchmarks file that was named alone.
  std::string declared_metric;

  /// `label_option` is "label", "target" or "".
  static KnnInput open(Invocation& invocation, const std::string& label_option);

  Array& asked() const { return queries ? *queries : *data; }
};

}  // namespace rankwise::cli
