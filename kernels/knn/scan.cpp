// Every pair measured, on the CPU. Threads share out the rows.
#include "kernels/knn/heap.hpp"
#include "kernels/knn/methods.hpp"

namespace rankwise::knn::cpu {
namespace {

// A stretch of rows stays in cache for all queries.
constexpr int64_t stretch_bytes = 16 << 10;
constexpr int64_t queries_per_scan = 256;

template <Metric M, int Lanes, class T>
void scan_stretch(const Search& search, const T* data, Range rows, const double* query, Heap& heap) {
  const int64_t width = search.width();
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const T* const point = data + row * width;
    const auto coordinate = [&](int64_t axis) -> double { return point[axis]; };
    heap.offer({distance_between<M, Lanes>(query, coordinate, width), search.first_row + row});
  }
}

template <Metric M, class T>
void scan_rows(const Search& search, const T* data, int threads) {
  const int64_t queries = search.queries.rows();
  const int64_t stretch = ceil_div(stretch_bytes, search.width() * int64_t{sizeof(T)});
  const Shuffle shuffle(ceil_div(search.data.rows, stretch));
  const auto scan_one = search.width() <= 3 ? scan_stretch<M, 3, T> : scan_stretch<M, sum_lanes, T>;
#pragma omp parallel num_threads(threads) if (shuffle.count > 1)
  {
    std::vector<Neighbour> own(queries * search.k(), Neighbour::nobody());
    std::vector<Heap> heaps;
    for (int64_t query = 0; query < queries; ++query)
      heaps.emplace_back(&own[query * search.k()], search.k());
#pragma omp for nowait
    for (int64_t turn = 0; turn < shuffle.count; ++turn) {
      const Range rows = Range{0, stretch}.shifted(shuffle(turn) * stretch).within({0, search.data.rows});
      for (int64_t row = rows.begin; row < rows.end; ++row) search.inspect(row);
      for (int64_t query = 0; query < queries; ++query)
        scan_one(search, data, rows, search.query(query), heaps[query]);
    }
#pragma omp critical
    for (int64_t query = 0; query < queries; ++query) {
      Heap best(search.list(query), search.k());
      for (int64_t place = 0; place < search.k(); ++place) best.offer(own[query * search.k() + place]);
      best.close();
    }
  }
}

}  // namespace

void scan(Device& device, const Search& search, int64_t /*workspace*/) {
  for (const Range queries : Range{0, search.queries.rows()}.pieces(queries_per_scan)) {
    search.data.with_row(0, [&](const auto* data) {
      with_metric(search.metric, [&]<Metric M>(MetricTag<M>) {
        scan_rows<M>(search.of_queries(queries), data, device.stream().threads());
      });
    });
  }
}

}  // namespace rankwise::knn::cpu
