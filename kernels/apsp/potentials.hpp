// One round of Bellman-Ford, for the potentials that take the negative weights away.
#pragma once

#include <limits>

#include "kernels/apsp/distance.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::apsp {

struct VertexPotential {
  int64_t vertex = 0;
  int64_t potential = 0;
};

/// The least weight(u, v) + p[v] that a row u has, and the lowest v that gives it.
struct Descent {
  int64_t potential = std::numeric_limits<int64_t>::max();
  int64_t through = -1;

  constexpr void merge(const Descent& other) {
    if (other.potential < potential || (other.potential == potential && other.through < through))
      *this = other;
  }
};

/// `edges` holds steps plus `bias`. Only edges into the vertices of `lowered` are tried.
void find_descents(Stream& stream, const DistanceRows& edges, int64_t bias,
                   Span<const VertexPotential> lowered, Span<Descent> descents);

}  // namespace rankwise::apsp
