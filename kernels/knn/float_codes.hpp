// Points rounded to float32 for the filter on the CPU.
#pragma once

#include "kernels/knn/bounds.hpp"

namespace rankwise::knn::cpu {

/// Codes lie as [group][axis][point], with this many points in a group.
inline constexpr int64_t row_group = 32;
inline constexpr int64_t query_group = 6;

using ScoreGroups = bool(const float* queries, const float* limits, const float* rows, const float* lows,
                         int64_t width, float* scores);

class FloatCodes {
 public:
  static constexpr int64_t bytes_per_point(int64_t width) {
    return 4 * (width + 1) + int64_t{sizeof(QueryMargins)};
  }

  /// In shuffled order. Flawed rows are noted.
  static FloatCodes of_rows(Device& device, const Search& search, const Frame& frame, Shuffle shuffle);
  static FloatCodes of_queries(Device& device, const Search& search, const Frame& frame);

  /// `first` starts a group. The places that fill up the last one have a low of NaN.
  const float* group(int64_t first) const { return codes_.span().address() + first * frame_.width; }
  const float* lows(int64_t first) const { return lows_.span().address() + first; }
  const QueryMargins& margins(int64_t position) const { return margins_.span().address()[position]; }

 private:
  FloatCodes(Device& device, const Frame& frame, int64_t count, bool are_queries);

  template <class T>
  void encode(int64_t position, const T* point);

  Frame frame_;
  bool are_queries_;
  int64_t group_;
  Buffer<float> codes_;
  Buffer<float> lows_;
  Buffer<QueryMargins> margins_;
};

}  // namespace rankwise::knn::cpu
