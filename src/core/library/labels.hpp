// A caller's labels as the numbers of classes.
#pragma once

#include "src/core/library/input_array.hpp"

namespace rankwise {

struct EncodedLabels {
  std::vector<int64_t> classes;  ///< The labels, in ascending order.
  std::vector<uint32_t> of_rows;
};

/// Refuses labels that are no integers, and a number of `classes` that cannot be.
void check_labels(const Array::Description& labels, std::optional<int64_t> classes);

/// Collective. Every rank gets those of all rows. `classes` is the option of that name.
EncodedLabels encode_labels(Session& session, InputArray labels, std::optional<int64_t> classes);

}  // namespace rankwise
