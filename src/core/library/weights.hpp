// A caller's weights.
#pragma once

#include "rankwise/options.hpp"
#include "src/core/library/input_array.hpp"

namespace rankwise {

/// Collective, once the session has started. They are float64 without gaps, in the shape of the values or, if
/// all columns have the same, [rows]. Reading refuses one that is negative or infinite.
ArrayPointer open_weights(Session& session, const Input& weights, const InputArray& values);

/// Gives the values a last axis of two: each times its weight, and the weight. Both are missing where it is.
void weigh(Session& session, InputArray& values, ArrayPointer weights);

}  // namespace rankwise
