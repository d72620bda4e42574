#include "kernels/knn/regions.hpp"

#include "kernels/knn/tree.hpp"
#include "kernels/primitives/random.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::knn {
namespace {

RANKWISE_PORTABLE double sound_or_zero(double coordinate, double largest) {
  return fabs(coordinate) <= largest ? coordinate : 0;
}

struct SamplePoint {
  Points points;
  double largest;
  Matrix<double> sample;

  RANKWISE_PORTABLE void operator()(int64_t index, int64_t axis) const {
    const int64_t begin = index * points.rows / sample.rows();
    const int64_t end = (index + 1) * points.rows / sample.rows();
    const int64_t row = begin + static_cast<int64_t>(random_bits(0, index) % (end - begin));
    sample(index, axis) = sound_or_zero(points(row, axis), largest);
  }
};

struct KeyByRegion {
  Regions regions;
  Points points;
  int64_t first_row;
  uint32_t* keys;
  int64_t* rows;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    const uint64_t hash = mix_bits(first_row + row);
    int begin = 0;
    for (int end = regions.count; end - begin > 1;) {
      const int middle = (begin + end) / 2;
      const Border border = regions.borders[middle - 1];
      (Position{sound_or_zero(points(row, border.axis), regions.largest), hash} < border.position ? end
                                                                                                  : begin) =
          middle;
    }
    keys[row] = begin;
    rows[row] = row;
  }
};

struct FindRegionEnd {
  const uint32_t* keys;
  int64_t size;
  int64_t* ends;

  RANKWISE_PORTABLE void operator()(int64_t region) const {
    int64_t begin = 0;
    for (int64_t end = size; begin < end;) {
      const int64_t middle = (begin + end) / 2;
      (keys[middle] <= region ? begin : end) = middle + (keys[middle] <= region ? 1 : 0);
    }
    ends[region] = begin;
  }
};

struct CopyPoint {
  Points points;
  const int64_t* rows;
  std::byte* to;
  int64_t first_row;
  int64_t* numbers;

  RANKWISE_PORTABLE void operator()(int64_t place) const {
    if (numbers != nullptr) numbers[place] = first_row + rows[place];
    points.with_row(rows[place], [&](const auto* coordinates) {
      auto* const copy = reinterpret_cast<std::decay_t<decltype(*coordinates)>*>(to) + place * points.width;
      for (int64_t axis = 0; axis < points.width; ++axis) copy[axis] = coordinates[axis];
    });
  }
};

/// Without `lists` it only counts.
template <Metric M, int Lanes>
struct ListVisits {
  Visits visits;
  int64_t* next;
  Matrix<double> visitors;
  double* limits;
  int64_t* lists;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const int64_t width = visits.home.width();
    const double* const query = visits.home.query(index);
    const double limit = visits.home.list(index)[visits.home.k() - 1].distance;
    for (int region = 0; region < visits.regions.count; ++region) {
      const double* const box = visits.regions.boxes + 2 * width * region;
      const auto nearest = [&](int64_t axis) {
        return nearest_within(query[axis], box[axis], box[width + axis]);
      };
      if (region == visits.own_region ||
          distance_between<M, Lanes>(query, nearest, width < Lanes ? width : Lanes) > limit)
        continue;
      const int64_t place = atomic_add(next[region], 1);
      if (lists == nullptr) continue;
      lists[place] = index;
      limits[place] = limit;
      for (int64_t axis = 0; axis < width; ++axis) visitors(place, axis) = query[axis];
    }
  }
};

struct MergeVisit {
  Matrix<Neighbour> best;
  const int64_t* lists;
  Matrix<Neighbour> found;

  RANKWISE_PORTABLE void operator()(int64_t visit) const {
    const int64_t k = best.columns();
    Neighbour* const list = &best(lists[visit], 0);
    const Neighbour* const other = &found(visit, 0);
    int64_t taken = 0;
    while (taken < k && other[taken] < list[k - 1 - taken]) ++taken;
    for (int64_t kept = k - taken; taken > 0;) {
      Neighbour& place = list[kept + taken - 1];
      place = kept > 0 && other[taken - 1] < list[kept - 1] ? list[--kept] : other[--taken];
    }
  }
};

}  // namespace

void sample_points(Stream& stream, Points points, double largest, Matrix<double> sample) {
  for_each_cell(stream, sample.rows(), points.width, SamplePoint{points, largest, sample});
}

std::vector<Range> sort_by_region(Device& device, const Regions& regions, Points points, int64_t first_row,
                                  Ordering& order) {
  if (points.rows == 0) return std::vector<Range>(regions.count);
  Stream& stream = device.stream();
  for_each_index(stream, points.rows, KeyByRegion{regions, points, first_row, order.keys(), order.items()});
  int bits = 1;
  while (1 << bits < regions.count) ++bits;
  order.sort(bits);
  const Buffer<int64_t> ends(device, regions.count);
  for_each_index(stream, regions.count, FindRegionEnd{order.keys(), points.rows, ends.span().address()});
  std::vector<Range> places;
  for (const int64_t end : stream.download(ends.span()))
    places.push_back({places.empty() ? 0 : places.back().end, end});
  return places;
}

void gather_points(Stream& stream, Points points, const Ordering& order, std::byte* to, int64_t first_row,
                   int64_t* numbers) {
  for_each_index(stream, points.rows, CopyPoint{points, order.items(), to, first_row, numbers});
}

void count_visits(Stream& stream, const Visits& visits, int64_t* counts) {
  list_visits(stream, visits, counts, {nullptr, 0, 0}, nullptr, nullptr);
}

void list_visits(Stream& stream, const Visits& visits, int64_t* next, Matrix<double> visitors, double* limits,
                 int64_t* lists) {
  with_tree_shape(visits.home, [&]<Metric M, int Lanes>(MetricTag<M>, std::integral_constant<int, Lanes>) {
    for_each_index(stream, visits.home.queries.rows(),
                   ListVisits<M, Lanes>{visits, next, visitors, limits, lists});
  });
}

void merge_visits(Stream& stream, Matrix<Neighbour> best, const int64_t* lists, Matrix<Neighbour> found) {
  for_each_index(stream, found.rows(), MergeVisit{best, lists, found});
}

}  // namespace rankwise::knn
