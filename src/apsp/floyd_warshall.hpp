// Blocked Floyd-Warshall on blocks of rows.
#pragma once

#include "src/apsp/plan.hpp"

namespace rankwise::apsp {

/// Collective. Turns this rank's padded `rows` of edges into distances, saturating.
void floyd_warshall(const Context& context, const DensePlan& plan, const Block& rows);

}  // namespace rankwise::apsp
