// Trains a tree on the rows of an array.
#pragma once

#include "rankwise/options.hpp"
#include "src/core/library/input_array.hpp"
#include "src/tree/grow.hpp"

namespace rankwise::tree {

/// Refuses options that are out of range or do not go together.
Rules rules_of(const TreeOptions& options);

/// Without its number of classes. Refuses too many rows, and `categorical` columns that are not there.
Problem state_problem(const Rules& rules, const Array::Description& points,
                      const std::vector<int64_t>& categorical);

struct DeviceLabels {
  std::vector<int64_t> classes;  ///< The labels, in ascending order.
  Buffer<uint32_t> of_rows;
};

/// Collective. Every rank gets the class of every row. `classes` is the option of that name.
DeviceLabels load_labels(Session& session, InputArray labels, std::optional<int64_t> classes);

/// Collective. A rank reads all rows of its own columns.
GrownTree train(const JobContext& context, const Problem& problem, Array& points,
                const Buffer<uint32_t>& labels, const std::vector<int64_t>& categorical);

}  // namespace rankwise::tree
