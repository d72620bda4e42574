#include "kernels/knn/lists.hpp"

#include "kernels/runtime/loops.hpp"

namespace rankwise::knn {
namespace {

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
    if (!is_sound) errors->query.note(first_query + cell / stored.width);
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

struct ReadOut {
  Matrix<Neighbour> best;
  int64_t first_own_row;
  bool takes_roots;
  Answers answers;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t k = answers.neighbours.columns();
    const int64_t list = cell / k;
    int64_t place = cell % k;
    if (best.columns() > k && has_own_row_up_to(list, place)) ++place;
    const Neighbour found = best(list, place);
    answers.neighbours.address()[cell] = found.row;
    answers.distances.address()[cell] = takes_roots ? sqrt(found.distance) : found.distance;
  }

  /// A row is usually the first of its own list.
  RANKWISE_PORTABLE bool has_own_row_up_to(int64_t list, int64_t last) const {
    for (int64_t place = 0; place <= last; ++place) {
      if (best(list, place).row == first_own_row + list) return true;
    }
    return false;
  }
};

}  // namespace

void begin_lists(Stream& stream, Points stored, int64_t first_query, double largest, Matrix<double> queries,
                 Matrix<Neighbour> best, SearchErrors* errors) {
  for_each_index(stream, stored.rows * std::max(stored.width, best.columns()),
                 BeginLists{stored, first_query, largest, queries, best, errors});
}

void merge_lists(Stream& stream, Matrix<Neighbour> first, Matrix<Neighbour> second,
                 Matrix<Neighbour> merged) {
  for_each_index(stream, merged.rows() * merged.columns(), MergeLists{first, second, merged});
}

void read_out_lists(Stream& stream, Matrix<Neighbour> best, int64_t first_own_row, bool takes_roots,
                    Answers answers) {
  for_each_index(stream, best.rows() * answers.neighbours.columns(),
                 ReadOut{best, first_own_row, takes_roots, answers});
}

}  // namespace rankwise::knn
