// The bodies behind `run_search`, and their limits.
#pragma once

#include <numeric>

#include "kernels/knn/search.hpp"

namespace rankwise::knn {

/// A warp keeps such a list in shared memory, and a longer one as a heap where it lies.
inline constexpr int64_t longest_shared_list = 1024;
/// The places of a heap and of a pool are counted in 32 bits.
inline constexpr int64_t longest_list = 1 << 24;
/// In a scan each of thousands of warps fills a list of its own.
inline constexpr int64_t longest_scan_list = 128;
/// In more dimensions too many boxes are near.
inline constexpr int widest_tree = 8;
/// The filter's allowance for float32 sums grows with the width.
inline constexpr int64_t widest_filter = 1 << 15;

/// Visits `count` items by strides of the golden ratio, so that any stretch of visits is a fair sample. In a
/// sorted file each row could otherwise be nearer than all before it. `count` times a position is below 2^63.
struct Shuffle {
  int64_t count;
  int64_t stride;

  explicit Shuffle(int64_t items)
      : count(items), stride(static_cast<int64_t>(0.6180339887498949 * static_cast<double>(items))) {
    while (std::gcd(stride, count) != 1) ++stride;
  }
  constexpr int64_t operator()(int64_t position) const { return position * stride % count; }
  constexpr int64_t after(int64_t item) const { return item + stride - (item + stride >= count ? count : 0); }
};

using SearchBody = void(Device& device, const Search& search, int64_t workspace);

struct Frame;
using FilterBody = void(Device& device, const Search& search, const Frame& frame, int64_t workspace);

SearchBody search_by_sorting;
SearchBody search_by_tree;
/// Fits frames to the data, and runs `filter` in each.
void search_by_filter(Device& device, const Search& search, int64_t workspace, FilterBody* filter);
void gather_by_scan(Stream& stream, const Search& search);
int64_t least_for_sorting(int64_t k);

namespace cpu {
SearchBody scan;
FilterBody filter;
}  // namespace cpu

namespace gpu {
SearchBody scan;
FilterBody filter;
/// With the kernel that serves GPUs other than Hopper, whatever this one is.
FilterBody filter_as_on_any_gpu;
}  // namespace gpu

}  // namespace rankwise::knn
