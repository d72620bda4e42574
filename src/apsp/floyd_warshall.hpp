// Blocked Floyd-Warshall on blocks of rows.
#pragma once

#include <functional>

#include "src/apsp/plan.hpp"

namespace rankwise::apsp {

/// Called by all ranks, with the devices idle, when every row has been relaxed through the first `pivots`
/// vertices. Some are further, which does no harm to a run that goes on from there with other panels.
using AfterRound = std::function<void(int64_t pivots)>;

/// Whether it costs next to nothing to wait for the end of each round, to show progress or to be cancelled.
bool has_long_rounds(const JobContext& context, const DensePlan& plan);

/// Collective. Turns this rank's padded `rows` of edges into distances, saturating. They have been relaxed
/// through the first `pivots_done` vertices, which are whole tiles.
void floyd_warshall(const JobContext& context, const DensePlan& plan, const Block& rows, int64_t pivots_done,
                    const AfterRound& after_round);

}  // namespace rankwise::apsp
