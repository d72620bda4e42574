// The filter on the CPU: float32 codes, and a row that passes is measured at once.
#include "kernels/knn/bounds.hpp"
#include "kernels/knn/heap.hpp"

// Highway compiles this file once for each instruction set, and picks one when the program runs.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/knn/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/knn/float_codes.hpp"

HWY_BEFORE_NAMESPACE();
namespace rankwise::knn::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Fills `scores` [query][row] for a group of each, and returns whether any is within its query's limit.
/// Six queries by two vectors of rows fill AVX2's sixteen registers.
template <Metric M>
bool score_groups_by(const float* queries, const float* limits, const float* rows, const float* lows,
                     int64_t width, float* scores) {
  const hn::CappedTag<float, row_group / 2> tag;
  const auto lanes = static_cast<int64_t>(Lanes(tag));
  bool any_passes = false;
  for (int64_t first = 0; first < row_group; first += 2 * lanes) {
    auto l0 = Zero(tag), l1 = l0, l2 = l0, l3 = l0, l4 = l0, l5 = l0;
    auto h0 = l0, h1 = l0, h2 = l0, h3 = l0, h4 = l0, h5 = l0;
    const auto for_each_query = [&](auto body) HWY_ATTR {
      body(0, l0, h0), body(1, l1, h1), body(2, l2, h2), body(3, l3, h3), body(4, l4, h4), body(5, l5, h5);
    };
    for (int64_t axis = 0; axis < width; ++axis) {
      const auto low = LoadU(tag, rows + axis * row_group + first);
      const auto high = LoadU(tag, rows + axis * row_group + first + lanes);
      for_each_query([&](int64_t query, auto& sum_low, auto& sum_high) HWY_ATTR {
        const auto code = Set(tag, queries[axis * query_group + query]);
        const auto with_term = [&](auto sum, auto row) HWY_ATTR {
          if constexpr (M == Metric::manhattan) return Add(sum, AbsDiff(code, row));
          if constexpr (M == Metric::chebyshev) return Max(sum, AbsDiff(code, row));
          return MulAdd(code, row, sum);
        };
        sum_low = with_term(sum_low, low);
        sum_high = with_term(sum_high, high);
      });
    }
    const auto factor = Set(tag, uses_products(M) ? -2.0F : 1.0F);
    for_each_query([&](int64_t query, auto sum_low, auto sum_high) HWY_ATTR {
      const auto low = MulAdd(sum_low, factor, LoadU(tag, lows + first));
      const auto high = MulAdd(sum_high, factor, LoadU(tag, lows + first + lanes));
      StoreU(low, tag, scores + query * row_group + first);
      StoreU(high, tag, scores + query * row_group + first + lanes);
      const auto limit = Set(tag, limits[query]);
      any_passes |= !AllFalse(tag, Or(Le(low, limit), Le(high, limit)));
    });
  }
  return any_passes;
}

ScoreGroups* scoring_for(Metric metric) {
  return metric == Metric::manhattan   ? score_groups_by<Metric::manhattan>
         : metric == Metric::chebyshev ? score_groups_by<Metric::chebyshev>
                                       : score_groups_by<Metric::squares>;
}

}  // namespace rankwise::knn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankwise::knn::cpu {
namespace {

HWY_EXPORT(scoring_for);

// A thread's band of queries stays in its second cache, and a group of rows in its first.
constexpr int64_t most_groups_per_band = 32;
constexpr int64_t most_bytes_of_codes = int64_t{32} << 20;

void filter_band(const Search& search, const FloatCodes& rows, Shuffle shuffle, const FloatCodes& queries,
                 Range band) {
  ScoreGroups* const score_groups = HWY_DYNAMIC_DISPATCH(scoring_for)(search.metric);
  std::vector<Heap> heaps;
  std::vector<float> limits(round_up(band.size(), query_group), std::nanf(""));
  for (int64_t query = band.begin; query < band.end; ++query) {
    heaps.emplace_back(search.list(query), search.k());
    limits[query - band.begin] = queries.margins(query).limit(heaps.back().farthest().distance);
  }
  const auto admit = [&](int64_t query, int64_t position, float score) {
    const Neighbour found = search.measure(query, shuffle(position));
    const QueryMargins& margins = queries.margins(query);
    if (!margins.hold(score, rows.margins(position).span, found.distance))
      search.errors->bound.note(found.row);
    Heap& heap = heaps[query - band.begin];
    heap.offer(found);
    limits[query - band.begin] = margins.limit(heap.farthest().distance);
  };
  std::array<float, query_group * row_group> scores{};
  for (int64_t position = 0; position < search.data.rows; position += row_group) {
    for (int64_t first = band.begin; first < band.end; first += query_group) {
      const float* const own_limits = &limits[first - band.begin];
      if (!score_groups(queries.group(first), own_limits, rows.group(position), rows.lows(position),
                        search.width(), scores.data()))
        continue;
      for (int64_t cell = 0; cell < query_group * row_group; ++cell) {
        if (scores[cell] <= own_limits[cell / row_group])
          admit(first + cell / row_group, position + cell % row_group, scores[cell]);
      }
    }
  }
  for (Heap& heap : heaps) heap.close();
}

void filter_segment(Device& device, const Search& search, int64_t queries_at_once) {
  const int threads = device.stream().threads();
  const Shuffle shuffle(search.data.rows);
  const FittedFrame fitted(device, search, shuffle);
  const FloatCodes rows = FloatCodes::of_rows(device, search, fitted.frame(), shuffle);
  for (const Range some : Range{0, search.queries.rows()}.pieces(queries_at_once)) {
    const Search part = search.of_queries(some);
    const FloatCodes queries = FloatCodes::of_queries(device, part, fitted.frame());
    const int64_t groups = ceil_div(some.size(), query_group);
    const int64_t bands = round_up(ceil_div(groups, most_groups_per_band), threads);
    const std::vector<Range> tasks = Range{0, some.size()}.pieces(ceil_div(groups, bands) * query_group);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (const Range band : tasks) filter_band(part, rows, shuffle, queries, band);
  }
}

}  // namespace

void filter(Device& device, const Search& search, int64_t workspace) {
  const int64_t half = std::min((workspace - FittedFrame::bytes(search.width())) / 2, most_bytes_of_codes);
  const int64_t points = half / FloatCodes::bytes_per_point(search.width());
  for (const Range rows : Range{0, search.data.rows}.even_pieces(points / row_group * row_group))
    filter_segment(device, search.of_rows(rows), points / query_group * query_group);
}

}  // namespace rankwise::knn::cpu
#endif
