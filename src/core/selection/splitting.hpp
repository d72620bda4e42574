// The bins into which one pass sorts the keys of long columns, and what their counts tell. All on the host.
#pragma once

#include <span>
#include <vector>

#include "kernels/percentile/classify.hpp"

namespace rankwise::percentile {

/// The keys strictly between two others.
struct Interval {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const Interval&) const = default;
};

/// A list for each column.
class Intervals {
 public:
  Intervals(int64_t columns, int64_t most_each)
      : most_(most_each), all_(columns * most_each), sizes_(columns) {}

  int64_t columns() const { return std::ssize(sizes_); }
  std::span<const Interval> operator[](int64_t column) const {
    return std::span(all_).subspan(column * most_, sizes_[column]);
  }
  void add(int64_t column, Interval interval) { all_[column * most_ + sizes_[column]++] = interval; }

 private:
  int64_t most_;
  std::vector<Interval> all_;
  std::vector<int64_t> sizes_;
};

/// Fewer columns are not worth waking threads for.
inline constexpr int64_t columns_for_threads = 512;

/// The tables of `Bins`.
struct Splitting {
  int64_t size = 0;  ///< Splitters for each column.
  std::vector<uint64_t> splitters;
  std::vector<uint8_t> keep;
  bool has_many_ties = false;

  /// `keys` has `size - 1` sorted ones for each column. Nothing is kept.
  static Splitting at(const std::vector<uint64_t>& keys, int64_t size, uint64_t last);
  /// Keeps the keys in the intervals, which may overlap.
  static Splitting keeping(const Intervals& intervals, uint64_t last, int threads);
  /// Cuts each interval into as many equal parts as there is room for. Nothing is kept.
  static Splitting dividing(const Intervals& intervals, uint64_t last);

  int64_t keys_to_keep(const std::vector<int64_t>& counts, int64_t column) const;
};

/// The counts of one column in one pass.
class Tally {
 public:
  /// Where a place in the sorted column lies.
  struct Location {
    int64_t slot = 0;
    Interval around;  ///< If the key is known, it is `high`.
    bool is_known = false;
    int64_t among_kept = -1;  ///< The place among the kept keys, if it is one of them.
  };

  void read(const Splitting& splitting, const std::vector<int64_t>& counts, int64_t column);

  int64_t valid() const { return through_.back(); }
  int64_t kept() const { return valid() - dropped_.back(); }
  /// `place` is below `valid()`.
  Location locate(int64_t place) const;

 private:
  const uint64_t* splitters_ = nullptr;
  const uint8_t* keep_ = nullptr;
  std::vector<int64_t> through_;  ///< The keys up to and including each slot.
  std::vector<int64_t> dropped_;  ///< Those of them that are not kept.
};

}  // namespace rankwise::percentile
