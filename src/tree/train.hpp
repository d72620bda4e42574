// Trains a tree on the rows of an array.
#pragma once

#include "rankwise/options.hpp"
#include "src/core/base/array.hpp"
#include "src/tree/grow.hpp"

namespace rankwise::tree {

/// Refuses options that are out of range or do not go together.
Rules rules_of(const TreeOptions& options);

/// Without its number of classes. Refuses too many rows, and `categorical` columns that are not there.
Problem state_problem(const Rules& rules, const Array::Description& points,
                      const std::vector<int64_t>& categorical);

/// Collective. A rank reads all rows of its own columns, and has the class of every row.
GrownTree train(const JobContext& context, const Problem& problem, Array& points,
                const std::vector<uint32_t>& classes, const std::vector<int64_t>& categorical);

}  // namespace rankwise::tree
