// From the weights as a file has them to the first distances.
#pragma once

#include <limits>

#include "kernels/apsp/distance.hpp"
#include "kernels/apsp/step.hpp"
#include "kernels/primitives/missing.hpp"
#include "kernels/primitives/order_key.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::apsp {

using WeightTypes = TypeSet<int32_t, int64_t, double>;

/// Rows of a square matrix of weights.
struct WeightRows {
  Block cells;
  int64_t first_vertex = 0;
  bool zero_is_edge = false;

  Range sources() const { return {first_vertex, first_vertex + cells.rows()}; }
};

template <class Weight>
constexpr bool is_edge(Weight weight, bool zero_is_edge) {
  if constexpr (std::is_floating_point_v<Weight>) {
    if (weight == std::numeric_limits<Weight>::infinity()) return false;
  }
  return !is_missing(weight) && (zero_is_edge || weight != 0);
}

/// `weight` is the order key of an int64 or of a double.
struct Edge {
  int64_t from = 0;
  int64_t to = 0;
  int64_t weight = 0;
};

/// Writes the matrix rows that hold `edges`, of which no two join the same vertices. Other cells are missing.
void expand_edges(Stream& stream, Span<const Edge> edges, const WeightRows& rows);

/// What the weights of one row are like. Weights are given as order keys.
struct RowSurvey {
  static constexpr int64_t none = std::numeric_limits<int64_t>::max();
  static constexpr int64_t finest_scale = 1'000'000'000;

  int64_t lightest = none;  ///< Of the edges to other vertices.
  int64_t loop = none;
  int64_t heaviest = -none;
  int64_t scale = 1;  ///< The least power of ten that gives every weight back, or one past `finest_scale`.

  template <class Weight>
  RANKWISE_PORTABLE void add(Weight weight, bool is_loop) {
    const int64_t key = order_key(weight);
    if (is_loop) {
      loop = key;
    } else {
      lightest = std::min(lightest, key);
    }
    heaviest = std::max(heaviest, key);
    if constexpr (std::is_floating_point_v<Weight>) {
      while (scale <= finest_scale && !gives_back(weight, scale)) scale *= 10;
    }
  }

  constexpr void merge(const RowSurvey& other) {
    lightest = std::min(lightest, other.lightest);
    loop = std::min(loop, other.loop);
    heaviest = std::max(heaviest, other.heaviest);
    scale = std::max(scale, other.scale);
  }
};

void survey_weights(Stream& stream, const WeightRows& weights, Span<RowSurvey> surveys);

/// An edge (u, v) is stored as its steps + `bias` + p[v] - p[u]. That must not be negative.
struct Encoding {
  Step step;
  int64_t bias = 0;
  Span<const int64_t> potentials;
};

/// Stores each weight in the same cell of `entries`, saturating. Cells without an edge and the padding are
/// unreachable, and the diagonal is 0.
void encode_weights(Stream& stream, const WeightRows& weights, const Encoding& encoding,
                    const Block& entries);

void fill_unreachable(Stream& stream, const Block& entries);

/// The weight of a row that a step moves most, relative to its size; the lowest such column.
struct RowRounding {
  double movement = 0;
  int64_t column = 0;

  constexpr void merge(const RowRounding& other) {
    if (other.movement > movement || (other.movement == movement && other.column < column)) *this = other;
  }
};

void measure_rounding(Stream& stream, const WeightRows& weights, Step step, Span<RowRounding> roundings);

}  // namespace rankwise::apsp
