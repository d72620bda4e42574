// Points rounded for the filter on the CPU: to float32, or in a coarse frame to int16 times a step of their
// own.
#pragma once

#include "kernels/knn/bounds.hpp"

namespace rankwise::knn::cpu {

/// Codes lie as [group][word][point], with this many points in a group. A word has 32 bits.
inline constexpr int64_t row_group = 32;
inline constexpr int64_t query_group = 6;

struct CodedGroup {
  const std::byte* words;
  const float* steps;
  const float* lows;  ///< NaN for surplus rows, and for the places that fill up the last group.
};

/// Fills `scores` [query][row], and returns a bit for each query that has one within its limit.
using ScoreGroups = unsigned(CodedGroup queries, const float* limits, CodedGroup rows, int64_t words,
                             float* scores);

/// Rows are visited in a shuffled order, which no processor foresees.
inline void prefetch(const Points& points, int64_t row) {
  const int64_t bytes = points.width * points.type.bytes;
  for (int64_t line = 0; line < std::min<int64_t>(bytes, 2048); line += 64)
    __builtin_prefetch(points.address + row * bytes + line);
}

class GroupedCodes {
 public:
  static constexpr int64_t words_of(const Frame& frame) {
    return ceil_div(frame.width, frame.is_coarse ? 2 : 1);
  }
  static constexpr int64_t bytes_per_point(const Frame& frame) {
    return 4 * (words_of(frame) + 2) + int64_t{sizeof(QueryMargins)};
  }

  /// In shuffled order. Flawed rows are noted.
  static GroupedCodes of_rows(Device& device, const Search& search, const Frame& frame, Shuffle shuffle);
  static GroupedCodes of_queries(Device& device, const Search& search, const Frame& frame);

  int64_t words() const { return words_of(frame_); }
  /// `first` starts a group.
  CodedGroup group(int64_t first) const {
    return {codes_.span().address() + 4 * first * words(), steps_.span().address() + first,
            lows_.span().address() + first};
  }
  const QueryMargins& margins(int64_t position) const { return margins_.span().address()[position]; }

 private:
  GroupedCodes(Device& device, const Frame& frame, int64_t count, bool are_queries);

  /// `places` is room for the point, and a zero after it.
  template <class T>
  void encode(int64_t position, const T* point, double* places);
  Rounding round_to_floats(const double* places, float* codes) const;
  Rounding round_to_integers(double* places, int16_t* codes, float& step) const;

  Frame frame_;
  bool are_queries_;
  int64_t group_;
  Buffer<std::byte> codes_;
  Buffer<float> steps_;
  Buffer<float> lows_;
  Buffer<QueryMargins> margins_;
};

}  // namespace rankwise::knn::cpu
