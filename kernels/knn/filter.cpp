// The filter on the CPU.
#include <bit>

#include "kernels/knn/pool.hpp"

// Highway compiles this file once for each instruction set, and picks one when the program runs.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/knn/filter.cpp"
#ifndef HWY_WANT_AVX3_DL
#define HWY_WANT_AVX3_DL
#endif
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankwise::knn::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Adds the two products of each word.
template <class Tag, class Words>
HWY_INLINE Words with_products(Tag tag, Words sum, Words a, Words b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  static_cast<void>(tag);
  // Such processors have it, but Highway 1.0 neither uses it nor allows its intrinsic.
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#elif HWY_TARGET == HWY_SCALAR  // Its vectors have no halves.
  const auto first_of = [](int32_t word) { return static_cast<int16_t>(word); };
  return Add(sum, Set(tag, first_of(a.raw) * first_of(b.raw) + (a.raw >> 16) * (b.raw >> 16)));
#else
  const hn::Repartition<int16_t, Tag> halves;
  auto second = Zero(tag);
  const auto first =
      ReorderWidenMulAccumulate(tag, BitCast(halves, a), BitCast(halves, b), Zero(tag), second);
  return Add(sum, RearrangeToOddPlusEven(first, second));
#endif
}

/// Six queries by two vectors of rows fill AVX2's sixteen registers.
template <Metric M, class Word>
unsigned score_groups_by(CodedGroup queries, const float* limits, CodedGroup rows, int64_t words,
                         float* scores) {
  constexpr bool has_integers = std::is_integral_v<Word>;
  const hn::CappedTag<Word, row_group / 2> tag;
  const hn::Rebind<float, decltype(tag)> floats;
  const auto lanes = static_cast<int64_t>(Lanes(tag));
  const auto* const of_queries = reinterpret_cast<const Word*>(queries.words);
  const auto* const of_rows = reinterpret_cast<const Word*>(rows.words);
  unsigned passing = 0;
  for (int64_t first = 0; first < row_group; first += 2 * lanes) {
    auto l0 = Zero(tag), l1 = l0, l2 = l0, l3 = l0, l4 = l0, l5 = l0;
    auto h0 = l0, h1 = l0, h2 = l0, h3 = l0, h4 = l0, h5 = l0;
    const auto for_each_query = [&](auto body) HWY_ATTR {
      body(0, l0, h0), body(1, l1, h1), body(2, l2, h2), body(3, l3, h3), body(4, l4, h4), body(5, l5, h5);
    };
    for (int64_t word = 0; word < words; ++word) {
      const auto low = LoadU(tag, of_rows + word * row_group + first);
      const auto high = LoadU(tag, of_rows + word * row_group + first + lanes);
      for_each_query([&](int64_t query, auto& sum_low, auto& sum_high) HWY_ATTR {
        const auto code = Set(tag, of_queries[word * query_group + query]);
        const auto with_term = [&](auto sum, auto row) HWY_ATTR {
          if constexpr (has_integers) {
            return with_products(tag, sum, code, row);
          } else if constexpr (uses_products(M)) {
            return MulAdd(code, row, sum);
          } else {
            return M == Metric::manhattan ? Add(sum, AbsDiff(code, row)) : Max(sum, AbsDiff(code, row));
          }
        };
        sum_low = with_term(sum_low, low);
        sum_high = with_term(sum_high, high);
      });
    }
    for_each_query([&](int64_t query, auto sum_low, auto sum_high) HWY_ATTR {
      const auto passes = [&](auto sum, int64_t row) HWY_ATTR {
        auto score = LoadU(floats, rows.lows + row);
        if constexpr (has_integers) {
          score = MulAdd(Mul(ConvertTo(floats, sum), LoadU(floats, rows.steps + row)),
                         Set(floats, -2 * queries.steps[query]), score);
        } else {
          score = MulAdd(sum, Set(floats, uses_products(M) ? -2.0F : 1.0F), score);
        }
        StoreU(score, floats, scores + query * row_group + row);
        return Le(score, Set(floats, limits[query]));
      };
      passing |=
          AllFalse(floats, Or(passes(sum_low, first), passes(sum_high, first + lanes))) ? 0 : 1U << query;
    });
  }
  return passing;
}

ScoreGroups* scoring_for(const Frame& frame) {
  return frame.metric == Metric::manhattan   ? score_groups_by<Metric::manhattan, float>
         : frame.metric == Metric::chebyshev ? score_groups_by<Metric::chebyshev, float>
         : frame.is_coarse                   ? score_groups_by<Metric::squares, int32_t>
                                             : score_groups_by<Metric::squares, float>;
}

}  // namespace rankwise::knn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankwise::knn::cpu {
namespace {

HWY_EXPORT(scoring_for);

// A thread's band of queries stays in its second cache, and a group of rows in its first.
constexpr int64_t most_groups_per_band = 32;
constexpr int64_t most_pooled_per_band = 1 << 18;
constexpr int64_t most_bytes_of_codes = int64_t{32} << 20;

void filter_band(const Search& search, const Frame& frame, const GroupedCodes& rows, Shuffle shuffle,
                 const GroupedCodes& queries, Range band) {
  ScoreGroups* const score_groups = HWY_DYNAMIC_DISPATCH(scoring_for)(frame);
  std::vector<float> limits(round_up(band.size(), query_group), std::nanf(""));
  std::vector<Pool> pools;
  pools.reserve(band.size());
  for (int64_t query = band.begin; query < band.end; ++query)
    pools.emplace_back(search, query, queries, rows, shuffle, limits[query - band.begin]);
  std::array<float, query_group * row_group> scores{};
  for (int64_t position = 0; position < search.data.rows; position += row_group) {
    for (int64_t first = 0; first < band.size(); first += query_group) {
      unsigned passing = score_groups(queries.group(band.begin + first), &limits[first], rows.group(position),
                                      rows.words(), scores.data());
      for (; passing != 0; passing &= passing - 1) {
        const int64_t query = std::countr_zero(passing);
        for (int64_t row = 0; row < row_group; ++row) {
          if (const float score = scores[query * row_group + row]; score <= limits[first + query])
            pools[first + query].admit(position + row, score);
        }
      }
    }
  }
  for (Pool& pool : pools) pool.close();
}

void filter_segment(Device& device, const Search& search, const Frame& frame, int64_t queries_at_once) {
  const int threads = device.stream().threads();
  const Shuffle shuffle(search.data.rows);
  const GroupedCodes rows = GroupedCodes::of_rows(device, search, frame, shuffle);
  const int64_t groups_per_band = std::clamp<int64_t>(
      most_pooled_per_band / query_group / Pool::capacity(search.k()), 1, most_groups_per_band);
  for (const Range some : Range{0, search.count()}.pieces(queries_at_once)) {
    const Search part = search.of_queries(some);
    const GroupedCodes queries = GroupedCodes::of_queries(device, part, frame);
    const int64_t groups = ceil_div(some.size(), query_group);
    const int64_t bands = round_up(ceil_div(groups, groups_per_band), threads);
    const std::vector<Range> tasks = Range{0, some.size()}.pieces(ceil_div(groups, bands) * query_group);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (const Range band : tasks) filter_band(part, frame, rows, shuffle, queries, band);
  }
}

}  // namespace

void filter(Device& device, const Search& search, const Frame& frame, int64_t workspace) {
  const int64_t points = std::min(workspace / 2, most_bytes_of_codes) / GroupedCodes::bytes_per_point(frame);
  for (const Range rows : Range{0, search.data.rows}.even_pieces(points / row_group * row_group))
    filter_segment(device, search.of_rows(rows), frame, points / query_group * query_group);
}

}  // namespace rankwise::knn::cpu
#endif
