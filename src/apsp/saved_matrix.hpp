// The dense method's matrix in a checkpoint. No row is finished before the last round, so each save has all.
#pragma once

#include "src/apsp/dense.hpp"
#include "src/core/checkpointer.hpp"

namespace rankwise::apsp {

/// The type of the distances, if the checkpoint has a matrix.
std::optional<ElementType> saved_distance_type(Checkpointer& checkpoint);

// These are collective.

/// Refuses a disk without room for a save beside the one before.
void require_space_for_matrix(Checkpointer& checkpoint, const DensePlan& plan);
/// Every row has been relaxed through the first `pivots` vertices.
void save_matrix(const JobContext& context, Checkpointer& checkpoint, const Distances& distances,
                 int64_t pivots);
/// Returns the pivots.
int64_t load_matrix(const JobContext& context, Checkpointer& checkpoint, const Distances& distances);

}  // namespace rankwise::apsp
