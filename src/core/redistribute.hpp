// Moves the cells of an array between ranks.
#pragma once

#include "src/core/base/context.hpp"
#include "src/core/patch.hpp"

namespace rankwise {

/// Collective. Fills this rank's `to` from the `from` of all ranks, of which no two overlap. All are parts of
/// one array with so many `axes`. It goes in rounds that fit the memory that is left.
void redistribute(const JobContext& context, const std::vector<Patch>& to, const std::vector<Patch>& from,
                  int64_t axes, int64_t element_bytes);

}  // namespace rankwise
