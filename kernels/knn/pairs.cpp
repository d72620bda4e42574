#include "kernels/knn/pairs.hpp"

#include <numeric>

#include "kernels/knn/methods.hpp"
#include "kernels/runtime/tasks.hpp"

#ifdef __CUDACC__
#include <cub/device/device_merge_sort.cuh>
#endif

namespace rankwise::knn {
namespace {

struct GatherPair {
  Search search;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t row = cell / search.count();
    const int64_t query = cell % search.count();
    if (query == 0) search.inspect(row);
    const Gathering& gathering = search.gathering;
    if (const Neighbour found = search.measure(query, row); gathering.takes(query, found))
      gathering.put(gathering.reserve(query, 1), query, found);
  }
};

struct FindPair {
  Span<Pair> pairs;
  Span<int64_t> queries;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    int64_t before = 0;
    for (int64_t most = pairs.size(); before < most;) {
      if (const int64_t middle = (before + most) / 2; pairs[middle].query < queries[index]) {
        before = middle + 1;
      } else {
        most = middle;
      }
    }
    queries[index] = before;
  }
};

struct ReadOutPair {
  Span<Pair> pairs;
  Reading reading;
  int64_t* neighbours;
  double* distances;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    neighbours[index] = pairs[index].row;
    distances[index] = reported(reading, pairs[index].distance);
  }
};

}  // namespace

void gather_by_scan(Stream& stream, const Search& search) {
  const int64_t pairs = search.count() * search.data.rows;
  for_each_task(stream, pairs, pairs * search.width(), GatherPair{search});
}

void sort_pairs(Device& device, Span<Pair> pairs, Range queries) {
  if (pairs.size() == 0) return;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    size_t bytes = 0;
    const auto sort = [&](void* scratch) {
      check_cuda(cub::DeviceMergeSort::SortKeys(scratch, bytes, pairs.address(), pairs.size(), std::less<>(),
                                                cuda_stream(device.stream())),
                 "sorting");
    };
    sort(nullptr);
    return sort(Buffer<std::byte>(device, static_cast<int64_t>(bytes)).span().address());
  }
#endif
  const Buffer<Pair> spare(device, pairs.size());
  Pair* const by_query = spare.span().address();
  std::vector<int64_t> starts(queries.size() + 1);
  for (int64_t index = 0; index < pairs.size(); ++index) ++starts[pairs[index].query - queries.begin];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (int64_t index = 0; index < pairs.size(); ++index)
    by_query[--starts[pairs[index].query - queries.begin]] = pairs[index];
  const int threads = device.stream().threads();
#pragma omp parallel for num_threads(threads) \
    schedule(dynamic, ceil_div(queries.size(), int64_t{64} * threads))
  for (int64_t query = 0; query < queries.size(); ++query) {
    std::sort(by_query + starts[query], by_query + starts[query + 1]);
    std::copy(by_query + starts[query], by_query + starts[query + 1], pairs.address() + starts[query]);
  }
}

void find_pairs(Stream& stream, Span<Pair> pairs, Span<int64_t> queries) {
  for_each_index(stream, queries.size(), FindPair{pairs, queries});
}

void read_out_pairs(Stream& stream, Span<Pair> pairs, Reading reading, int64_t* neighbours,
                    double* distances) {
  for_each_index(stream, pairs.size(), ReadOutPair{pairs, reading, neighbours, distances});
}

}  // namespace rankwise::knn
