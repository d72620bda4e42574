// What comes before and after a search: queries as float64, and lists that are begun, merged and read out.
#pragma once

#include "kernels/knn/search.hpp"

namespace rankwise::knn {

/// Notes the first flawed row, counting from `first_row`.
void note_flaws(Stream& stream, Points points, int64_t first_row, double largest, FirstRow* flawed);

/// Widens `stored` into `queries` and empties their lists. A flawed query is made harmless, and noted from
/// `first_query` on unless `errors` is null.
void begin_lists(Stream& stream, Points stored, int64_t first_query, double largest, Matrix<double> queries,
                 Matrix<Neighbour> best, SearchErrors* errors);

/// The distance of the last of each list.
void take_limits(Stream& stream, Matrix<Neighbour> best, double* limits);
/// Empties the lists so that they take no row that is farther than their limits.
void limit_lists(Stream& stream, const double* limits, Matrix<Neighbour> best);

/// Each row of `merged` gets the nearest of that row of both others. All have one shape.
void merge_lists(Stream& stream, Matrix<Neighbour> first, Matrix<Neighbour> second, Matrix<Neighbour> merged);

/// Adds to each query's count those of its `rows` that are in the data, and reported no farther than its
/// `farthest`.
void count_near_rows(Stream& stream, const Search& search, Matrix<int64_t> rows, const double* farthest,
                     Reading reading, int64_t* counts);

struct Answers {
  Matrix<int64_t> neighbours;
  Matrix<double> distances;
};

/// List i gives the answer `places[i]`, or i if that is null. If the lists are one longer than the answers,
/// answer j is of row `first_own_row` + j, which is left out.
void read_out_lists(Stream& stream, Matrix<Neighbour> best, const int64_t* places, int64_t first_own_row,
                    Reading reading, Answers answers);

}  // namespace rankwise::knn
