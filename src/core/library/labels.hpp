// A caller's labels as the numbers of classes.
#pragma once

#include "src/core/library/input_array.hpp"

namespace rankwise {

struct EncodedLabels {
  std::vector<int64_t> classes;  ///< The labels, in ascending order.
  std::vector<uint32_t> of_rows;
};

/// Collective. Every rank gets those of all rows. `classes` is the option of that name.
EncodedLabels encode_labels(Session& session, InputArray labels, std::optional<int64_t> classes);

}  // namespace rankwise
