#include "kernels/apsp/potentials.hpp"

#include "kernels/apsp/cells.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::apsp {
namespace {

template <class T>
struct TryEdge {
  DistanceCells<T> edges;
  int64_t bias;
  Span<const VertexPotential> lowered;

  RANKWISE_PORTABLE void operator()(Descent& best, int64_t row, int64_t index) const {
    const VertexPotential target = lowered[index];
    if (target.vertex == edges.rows.source_of(row) || !edges.reaches(row, target.vertex)) return;
    best.merge({edges.steps(row, target.vertex) - bias + target.potential, target.vertex});
  }
};

}  // namespace

void find_descents(Stream& stream, const DistanceRows& edges, int64_t bias,
                   Span<const VertexPotential> lowered, Span<Descent> descents) {
  DistanceTypes::visit(edges.entries.type(), [&]<class T>(T) {
    reduce_rows(stream, descents, lowered.size(), TryEdge<T>{DistanceCells<T>(edges), bias, lowered});
  });
}

}  // namespace rankwise::apsp
