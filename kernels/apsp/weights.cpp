#include "kernels/apsp/weights.hpp"

#include "kernels/apsp/cells.hpp"
#include "kernels/primitives/order_key.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::apsp {
namespace {

template <class T>
struct FillCell {
  Matrix<T> cells;
  T value;

  RANKWISE_PORTABLE void operator()(int64_t row, int64_t column) const { cells(row, column) = value; }
};

template <class T>
void fill(Stream& stream, Matrix<T> cells, T value) {
  for_each_cell(stream, cells.rows(), cells.columns(), FillCell<T>{cells, value});
}

template <class Weight>
struct PlaceEdge {
  Span<const Edge> edges;
  Matrix<Weight> cells;
  int64_t first_vertex;

  RANKWISE_PORTABLE void operator()(int64_t /*row*/, int64_t index) const {
    const Edge edge = edges[index];
    cells(edge.from - first_vertex, edge.to) = from_order_key<Weight>(edge.weight);
  }
};

template <class Weight>
struct SurveyCell {
  WeightCells<Weight> weights;

  RANKWISE_PORTABLE void operator()(RowSurvey& survey, int64_t row, int64_t column) const {
    if (weights.has_edge(row, column)) survey.add(weights.cells(row, column), weights.is_loop(row, column));
  }
};

template <class Weight, class T>
struct EncodeCell {
  WeightCells<Weight> weights;
  Encoding encoding;
  Matrix<T> entries;

  RANKWISE_PORTABLE void operator()(int64_t row, int64_t column) const {
    uint64_t entry = unreachable<T>;
    if (weights.is_loop(row, column)) {
      entry = 0;
    } else if (column < weights.cells.columns() && weights.has_edge(row, column)) {
      constexpr uint64_t most = saturated(type_of<T>);
      entry = weights.encoded(row, column, encoding);
      if (entry > most) entry = most;
    }
    entries(row, column) = static_cast<T>(entry);
  }
};

template <class Weight>
struct MeasureCell {
  WeightCells<Weight> weights;
  Step step;

  RANKWISE_PORTABLE void operator()(RowRounding& worst, int64_t row, int64_t column) const {
    if (!weights.has_edge(row, column)) return;
    const Weight weight = weights.cells(row, column);
    worst.merge({step.movement(weight, step.count(weight)), column});
  }
};

}  // namespace

void expand_edges(Stream& stream, Span<const Edge> edges, const WeightRows& rows) {
  TypeSet<int64_t, double>::visit(rows.cells.type(), [&]<class Weight>(Weight) {
    fill(stream, rows.cells.as<Weight>(), missing_value<Weight>());
    for_each_cell(stream, 1, edges.size(),
                  PlaceEdge<Weight>{edges, rows.cells.as<Weight>(), rows.first_vertex});
  });
}

void survey_weights(Stream& stream, const WeightRows& weights, Span<RowSurvey> surveys) {
  WeightTypes::visit(weights.cells.type(), [&]<class Weight>(Weight) {
    reduce_rows(stream, surveys, weights.cells.columns(), SurveyCell<Weight>{WeightCells<Weight>(weights)});
  });
}

void encode_weights(Stream& stream, const WeightRows& weights, const Encoding& encoding,
                    const Block& entries) {
  WeightTypes::visit(weights.cells.type(), [&]<class Weight>(Weight) {
    DistanceTypes::visit(entries.type(), [&]<class T>(T) {
      for_each_cell(stream, entries.rows(), entries.columns(),
                    EncodeCell<Weight, T>{WeightCells<Weight>(weights), encoding, entries.as<T>()});
    });
  });
}

void fill_unreachable(Stream& stream, const Block& entries) {
  DistanceTypes::visit(entries.type(), [&]<class T>(T) { fill(stream, entries.as<T>(), unreachable<T>); });
}

void measure_rounding(Stream& stream, const WeightRows& weights, Step step, Span<RowRounding> roundings) {
  WeightTypes::visit(weights.cells.type(), [&]<class Weight>(Weight) {
    reduce_rows(stream, roundings, weights.cells.columns(),
                MeasureCell<Weight>{WeightCells<Weight>(weights), step});
  });
}

}  // namespace rankwise::apsp
