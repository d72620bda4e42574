// Trains a tree on the rows of an array.
#pragma once

#include "rankwise/options.hpp"
#include "src/core/array.hpp"
#include "src/tree/grow.hpp"

namespace rankwise::tree {

/// Refuses options that are out of range or do not go together.
Rules rules_of(const TreeOptions& options);

/// Without its number of classes. `are_categories` has a flag for each column. Refuses too many rows.
Problem state_problem(const Rules& rules, const Array::Description& points,
                      std::vector<uint8_t> are_categories);

/// Collective. A rank reads all rows of its own columns, and has the class of every row. In ID3,
/// `on_many_values` is first told which columns have more than `Attributes::many_values` categories.
Tree train(const JobContext& context, const Problem& problem, Array& points,
           const std::vector<uint32_t>& classes,
           const std::function<void(const std::vector<uint8_t>&)>& on_many_values = {});

}  // namespace rankwise::tree
