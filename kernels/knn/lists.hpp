// What comes before and after a search: queries as float64, and lists that are begun, merged and read out.
#pragma once

#include "kernels/knn/search.hpp"

namespace rankwise::knn {

/// Widens `stored` into `queries` and empties their lists. A flawed query is noted, counting from
/// `first_query`, and made harmless.
void begin_lists(Stream& stream, Points stored, int64_t first_query, double largest, Matrix<double> queries,
                 Matrix<Neighbour> best, SearchErrors* errors);

/// Each row of `merged` gets the nearest of that row of both others. All have one shape.
void merge_lists(Stream& stream, Matrix<Neighbour> first, Matrix<Neighbour> second, Matrix<Neighbour> merged);

struct Answers {
  Matrix<int64_t> neighbours;
  Matrix<double> distances;
};

/// If the lists are one longer than the answers, list i is of row `first_own_row` + i, which is left out.
void read_out_lists(Stream& stream, Matrix<Neighbour> best, int64_t first_own_row, bool takes_roots,
                    Answers answers);

}  // namespace rankwise::knn
