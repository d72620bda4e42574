// The labels or targets of the training rows, and their weights. Every rank gets those of all rows.
#pragma once

#include "kernels/tree/samples.hpp"
#include "src/core/library/input_array.hpp"

namespace rankwise::tree {

struct RowAnswers {
  std::vector<int64_t> classes;  ///< The labels, in ascending order.
  Buffer<uint32_t> labels;
  Buffer<double> targets = {};
  double lowest_target = 0;
  double highest_target = 0;

  Answers view() const {
    return classes.empty() ? Answers{nullptr, targets.span().address()}
                           : Answers{labels.span().address(), nullptr, std::ssize(classes)};
  }
};

/// All are collective. `classes` is the option of that name. A refusal names the row.
RowAnswers load_labels(Session& session, InputArray labels, std::optional<int64_t> classes);
RowAnswers load_targets(Session& session, InputArray targets);
std::vector<double> load_weights(Session& session, InputArray weights);

}  // namespace rankwise::tree
