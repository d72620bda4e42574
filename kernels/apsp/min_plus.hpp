// The min-plus matrix product on the CPU, in the widest vector instructions that it has.
#pragma once

#include "kernels/apsp/closure.hpp"

namespace rankwise::apsp::cpu {

/// rows = min(rows, to_pivots ⊗ from_pivots), but for the `skipped` rows.
/// `to_pivots` is [kept row][pivot], in filled words. Neither operand may overlap a row that is kept.
void multiply(int threads, const Block& rows, Range skipped, const Block& to_pivots,
              const Block& from_pivots);

}  // namespace rankwise::apsp::cpu
