// Neighbours by way of a checkpoint, in which a row has a query's neighbours and then their distances.
#pragma once

#include "src/core/checkpointer.hpp"
#include "src/knn/neighbours.hpp"

namespace rankwise::knn {

/// Collective. Finds the neighbours that `checkpoint` lacks, and adds them to it.
void save_neighbours(const JobContext& context, const Problem& problem, Plan plan, const PointSource& data,
                     const OpenQueries& queries, Checkpointer& checkpoint);

/// Collective. Calls `take` as `find_neighbours` does, with the lists of a checkpoint that has all.
void replay_neighbours(const JobContext& context, const Problem& problem, const Plan& plan,
                       Checkpointer& checkpoint, const std::function<void(Found)>& take);

}  // namespace rankwise::knn
