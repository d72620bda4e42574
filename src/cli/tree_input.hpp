// The rows from which trees are grown.
#pragma once

#include "rankwise/types.hpp"
#include "src/cli/labelled_rows.hpp"

namespace rankwise::cli {

/// Its `labels` may be targets, and what is `beside` them are the weights.
struct TreeInput : TrainingRows {
  std::vector<int64_t> categorical;

  /// Collective. `answer_option` is "label" or "target".
  static TreeInput open(const Invocation& invocation, const std::string& operand,
                        const std::string& answer_option, TreeAlgorithm algorithm);
};

}  // namespace rankwise::cli
