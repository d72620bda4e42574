// Rounds points to their codes, and measures what that loses. Eight lanes share a point.
#include <cuda_fp16.h>

#include "kernels/knn/tiles.hpp"
#include "kernels/knn/warp.cuh"
#include "kernels/runtime/launch.cuh"

namespace rankwise::knn::gpu {
namespace {

constexpr int encode_threads = 128;
constexpr int points_per_block = encode_threads / panel_chunks;
constexpr double typical_half_residual = 0x1p-12;

struct HalfCode {
  using Type = __half;
  /// A place out of range makes its point a far one, which gets other codes.
  __device__ static double keep(double place) { return place; }
  __device__ static Type round(double kept) { return __float2half_rn(static_cast<float>(kept)); }
  __device__ static double value(Type code) { return __half2float(code); }
};

struct ByteCode {
  using Type = uint8_t;
  __device__ static double keep(double place) { return fmin(fmax(place, -128.0), 127.0); }
  __device__ static Type round(double kept) { return __double2int_rn(kept) + 128; }
  __device__ static double value(Type code) { return code - 128; }
};

struct FloatCode {
  using Type = float;
  __device__ static double keep(double place) {
    return fmin(fmax(place, -largest_float_code), largest_float_code);
  }
  __device__ static Type round(double kept) { return static_cast<float>(kept); }
  __device__ static double value(Type code) { return code; }
};

__device__ double from_lane(double value, int step) { return __shfl_xor_sync(all_lanes, value, step); }

/// Of a point that has `width` coordinates, or none if it only fills up a tile. A flaw clears `is_sound`.
template <Metric M, class Code, class T>
__device__ QueryMargins encode_point(const Search& search, const Frame& frame, bool is_query, const T* point,
                                     int width, const Codes& codes, int position, bool& is_sound) {
  constexpr int per_chunk = chunk_bytes / sizeof(typename Code::Type);
  const int chunk = threadIdx.x % panel_chunks;
  const auto chunk_of = [&](int panel) -> uint4& {
    return reinterpret_cast<uint4*>(
        codes.panel(position / tile_points, panel))[chunk_in_panel(position % tile_points, chunk)];
  };
  Size size;
  if (frame.sizes(is_query)) {
    for (int axis = chunk; axis < width; axis += panel_chunks) size.add(point[axis]);
    for (int step = 1; step < panel_chunks; step *= 2)
      size.merge({from_lane(size.squares, step), from_lane(size.largest, step)});
  }
  const double stretch = frame.stretch(is_query, size);
  const bool is_aligned =
      width % per_chunk == 0 && reinterpret_cast<uintptr_t>(search.data.address) % 16 == 0;

  Rounding rounding;
  for (int panel = 0; panel < codes.panels(); ++panel) {
    const int first = (panel * panel_chunks + chunk) * per_chunk;
    struct alignas(sizeof(T) == 1 ? per_chunk : 16) Stored {
      T values[per_chunk];
    } stored;
    if (is_aligned && !is_query && first < width) {
      stored = *reinterpret_cast<const Stored*>(point + first);
    } else {
      for (int index = 0; index < per_chunk; ++index)
        stored.values[index] = first + index < width ? point[first + index] : 0;
    }
    alignas(chunk_bytes) typename Code::Type rounded[per_chunk];
#pragma unroll
    for (int index = 0; index < per_chunk; ++index) {
      const double coordinate = stored.values[index];
      is_sound &= search.allows(coordinate);
      const double centre = first + index < width ? __ldg(frame.centre + first + index) : 0;
      const double place = (coordinate * stretch - centre) * frame.scale;
      const double kept = Code::keep(place);
      rounded[index] = Code::round(kept);
      rounding.add(M, place, kept, Code::value(rounded[index]));
    }
    chunk_of(panel) = *reinterpret_cast<const uint4*>(rounded);
  }
  for (int step = 1; step < panel_chunks; step *= 2) {
    rounding.merge(M, {from_lane(rounding.norm, step), from_lane(rounding.residual, step),
                       from_lane(rounding.excess, step)});
  }
  if (frame.is_far(is_query, rounding)) {
    for (int panel = 0; panel < codes.panels(); ++panel) chunk_of(panel) = {};
  }
  return frame.margins(is_query, size, rounding, typical_half_residual);
}

__device__ int own_position() { return blockIdx.x * points_per_block + threadIdx.x / panel_chunks; }

template <Metric M, class Code, class T>
__global__ void __launch_bounds__(encode_threads) encode_data(Search search, Frame frame, CodedRows rows) {
  await_earlier_kernels();
  const int position = own_position();
  const bool is_real = position < rows.count;
  const int64_t row = rows.shuffle(position);
  bool is_sound = true;
  const Margins margins = encode_point<M, Code>(
      search, frame, false, reinterpret_cast<const T*>(search.data.address) + row * frame.width,
      is_real ? static_cast<int>(frame.width) : 0, rows, position, is_sound);
  if (!is_sound) search.errors->data.note(search.first_row + row);
  if (threadIdx.x % panel_chunks != 0) return;
  rows.lows[position] = is_real && search.needs(row) ? margins.low : nanf("");
  rows.spans[position] = margins.span;
}

template <Metric M, class Code>
__global__ void __launch_bounds__(encode_threads)
    encode_asked(Search search, Frame frame, CodedQueries queries) {
  await_earlier_kernels();
  const int query = own_position();
  const bool is_real = query < queries.count;
  bool is_sound = true;
  const QueryMargins margins =
      encode_point<M, Code>(search, frame, true, search.query(is_real ? query : 0),
                            is_real ? static_cast<int>(frame.width) : 0, queries, query, is_sound);
  if (threadIdx.x % panel_chunks != 0) return;
  queries.limits[query] = is_real ? margins.limit(search.reach(query)) : nanf("");
  if (!is_real) return;
  queries.margins[query] = margins;
  queries.counts[query] = 0;
}

/// Calls `body(MetricTag<M>{}, Code{})`. All products are rounded alike.
template <class Body>
void with_coding(const Frame& frame, Body body) {
  with_metric(frame.metric, [&]<Metric M>(MetricTag<M> metric) {
    if constexpr (uses_products(M)) {
      body(MetricTag<Metric::squares>{}, HalfCode{});
    } else {
      frame.is_coarse ? body(metric, ByteCode{}) : body(metric, FloatCode{});
    }
  });
}

}  // namespace

void encode_rows(Stream& stream, const Search& search, const Frame& frame, const CodedRows& rows) {
  const int64_t blocks = round_up(rows.count, tile_points) / points_per_block;
  search.data.with_row(0, [&]<class T>(const T*) {
    with_coding(frame, [&]<Metric M, class Code>(MetricTag<M>, Code) {
      launch(stream, encode_data<M, Code, T>, {blocks, encode_threads}, search, frame, rows);
    });
  });
}

void encode_queries(Stream& stream, const Search& search, const Frame& frame, const CodedQueries& queries) {
  const int64_t blocks = round_up(queries.count, query_granule) / points_per_block;
  with_coding(frame, [&]<Metric M, class Code>(MetricTag<M>, Code) {
    launch(stream, encode_asked<M, Code>, {blocks, encode_threads}, search, frame, queries);
  });
}

}  // namespace rankwise::knn::gpu
