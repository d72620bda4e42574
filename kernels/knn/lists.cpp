#include "kernels/knn/lists.hpp"

#include "kernels/runtime/loops.hpp"

namespace rankwise::knn {
namespace {

struct NoteFlaw {
  Points points;
  int64_t first_row;
  double largest;
  FirstRow* flawed;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    if (!(fabs(points(0, cell)) <= largest)) flawed->note(first_row + cell / points.width);
  }
};

struct BeginLists {
  Points stored;
  int64_t first_query;
  double largest;
  Matrix<double> queries;
  Matrix<Neighbour> best;
  SearchErrors* errors;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    if (cell < best.rows() * best.columns()) best.address()[cell] = Neighbour::nobody();
    if (cell >= stored.rows * stored.width) return;
    const double coordinate = stored(0, cell);
    const bool is_sound = fabs(coordinate) <= largest;
    queries.address()[cell] = is_sound ? coordinate : 0;
    if (!is_sound && errors != nullptr) errors->query.note(first_query + cell / stored.width);
  }
};

struct TakeLimit {
  Matrix<Neighbour> best;
  double* limits;

  RANKWISE_PORTABLE void operator()(int64_t list) const {
    limits[list] = best(list, best.columns() - 1).distance;
  }
};

struct LimitList {
  const double* limits;
  Matrix<Neighbour> best;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    best.address()[cell] = {limits[cell / best.columns()], Neighbour::nobody().row};
  }
};

struct MergeLists {
  Matrix<Neighbour> first;
  Matrix<Neighbour> second;
  Matrix<Neighbour> merged;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t list = cell / merged.columns();
    const int64_t place = cell % merged.columns();
    int64_t of_first = 0;  // How many of the places before this one it fills.
    for (int64_t most = place; of_first < most;) {
      const int64_t middle = (of_first + most) / 2;
      if (first(list, middle) < second(list, place - 1 - middle)) {
        of_first = middle + 1;
      } else {
        most = middle;
      }
    }
    merged(list, place) = std::min(first(list, of_first), second(list, place - of_first));
  }
};

struct CountNear {
  Search search;
  Matrix<int64_t> rows;
  const double* farthest;
  Reading reading;
  int64_t* counts;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t query = cell / rows.columns();
    const int64_t row = rows.address()[cell] - search.first_row;
    if (row >= 0 && row < search.data.rows &&
        reported(reading, search.measure(query, row).distance) <= farthest[query])
      atomic_add(counts[query], 1);
  }
};

struct ReadOut {
  Matrix<Neighbour> best;
  const int64_t* places;
  int64_t first_own_row;
  Reading reading;
  Answers answers;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t k = answers.neighbours.columns();
    const int64_t list = cell / k;
    const int64_t place = cell % k;
    const int64_t answer = places != nullptr ? places[list] : list;
    const bool is_past_own = best.columns() > k && has_row_up_to(list, place, first_own_row + answer);
    const Neighbour found = best(list, place + (is_past_own ? 1 : 0));
    answers.neighbours(answer, place) = found.row;
    answers.distances(answer, place) = reported(reading, found.distance);
  }

  /// A row is usually the first of its own list.
  RANKWISE_PORTABLE bool has_row_up_to(int64_t list, int64_t last, int64_t row) const {
    for (int64_t place = 0; place <= last; ++place) {
      if (best(list, place).row == row) return true;
    }
    return false;
  }
};

}  // namespace

void note_flaws(Stream& stream, Points points, int64_t first_row, double largest, FirstRow* flawed) {
  for_each_index(stream, points.rows * points.width, NoteFlaw{points, first_row, largest, flawed});
}

void take_limits(Stream& stream, Matrix<Neighbour> best, double* limits) {
  for_each_index(stream, best.rows(), TakeLimit{best, limits});
}

void limit_lists(Stream& stream, const double* limits, Matrix<Neighbour> best) {
  for_each_index(stream, best.rows() * best.columns(), LimitList{limits, best});
}

void begin_lists(Stream& stream, Points stored, int64_t first_query, double largest, Matrix<double> queries,
                 Matrix<Neighbour> best, SearchErrors* errors) {
  for_each_index(stream, stored.rows * std::max(stored.width, best.columns()),
                 BeginLists{stored, first_query, largest, queries, best, errors});
}

void merge_lists(Stream& stream, Matrix<Neighbour> first, Matrix<Neighbour> second,
                 Matrix<Neighbour> merged) {
  for_each_index(stream, merged.rows() * merged.columns(), MergeLists{first, second, merged});
}

void count_near_rows(Stream& stream, const Search& search, Matrix<int64_t> rows, const double* farthest,
                     Reading reading, int64_t* counts) {
  for_each_index(stream, rows.rows() * rows.columns(), CountNear{search, rows, farthest, reading, counts});
}

void read_out_lists(Stream& stream, Matrix<Neighbour> best, const int64_t* places, int64_t first_own_row,
                    Reading reading, Answers answers) {
  for_each_index(stream, best.rows() * answers.neighbours.columns(),
                 ReadOut{best, places, first_own_row, reading, answers});
}

}  // namespace rankwise::knn
