#include "src/core/selection/splitting.hpp"

#include <algorithm>
#include <bit>

namespace rankwise::percentile {
namespace {

// The size for which the GPU has a kernel of its own.
constexpr size_t fewest_splitters = 16;

Splitting without_splitters(int64_t columns, int64_t size, uint64_t last) {
  return {size, std::vector(columns * size, last), std::vector<uint8_t>(columns * size)};
}

}  // namespace

Splitting Splitting::at(const std::vector<uint64_t>& keys, int64_t size, uint64_t last) {
  const int64_t columns = std::ssize(keys) / (size - 1);
  Splitting splitting = without_splitters(columns, size, last);
  for (int64_t column = 0; column < columns; ++column)
    std::copy_n(&keys[column * (size - 1)], size - 1, &splitting.splitters[column * size]);
  return splitting;
}

Splitting Splitting::keeping(const Intervals& intervals, uint64_t last, int threads) {
  size_t size = fewest_splitters;
  int64_t with_ties = 0;
  for (int64_t column = 0; column < intervals.columns(); ++column) {
    const std::span own = intervals[column];
    size = std::max(size, std::bit_ceil(2 * own.size() + 1));
    with_ties += std::ranges::any_of(own, [](Interval each) { return each.low == each.high; }) ? 1 : 0;
  }
  Splitting splitting = without_splitters(intervals.columns(), static_cast<int64_t>(size), last);
  splitting.has_many_ties = 2 * with_ties > intervals.columns();
#pragma omp parallel for num_threads(threads) if (intervals.columns() >= columns_for_threads)
  for (int64_t column = 0; column < intervals.columns(); ++column) {
    const std::span own(&splitting.splitters[column * size], size);
    auto next = own.begin();
    for (const Interval& each : intervals[column]) {
      *next++ = each.low;
      *next++ = each.high;
    }
    std::sort(own.begin(), next);
    for (const Interval& each : intervals[column]) {
      size_t bin = std::ranges::upper_bound(own, each.low) - own.begin();
      for (; bin < size && own[bin] <= each.high; ++bin) splitting.keep[column * size + bin] = 1;
    }
  }
  return splitting;
}

Splitting Splitting::dividing(const Intervals& intervals, uint64_t last) {
  constexpr int64_t size = Bins::most_splitters;
  Splitting splitting = without_splitters(intervals.columns(), size, last);
  for (int64_t column = 0; column < intervals.columns(); ++column) {
    const std::span splitters(&splitting.splitters[column * size], size);
    auto next = splitters.begin();
    for (const Interval& each : intervals[column]) {
      const uint64_t parts = (size - 1) / intervals[column].size() - 1;
      for (uint64_t part = 0; part <= parts; ++part)
        *next++ = each.low + static_cast<uint64_t>(uint128{each.high - each.low} * part / parts);
    }
    std::sort(splitters.begin(), next);
  }
  return splitting;
}

int64_t Splitting::keys_to_keep(const std::vector<int64_t>& counts, int64_t column) const {
  int64_t keys = 0;
  for (int64_t bin = 0; bin < size; ++bin)
    keys += keep[column * size + bin] * counts[column * Bins::slots_for(size) + 2 * bin];
  return keys;
}

void Tally::read(const Splitting& splitting, const std::vector<int64_t>& counts, int64_t column) {
  splitters_ = &splitting.splitters[column * splitting.size];
  keep_ = &splitting.keep[column * splitting.size];
  through_.resize(2 * splitting.size);
  dropped_.resize(2 * splitting.size);
  const int64_t* const own = &counts[column * Bins::slots_for(splitting.size)];
  for (int64_t slot = 0, through = 0, dropped = 0; slot < 2 * splitting.size; ++slot) {
    through_[slot] = through += own[slot];
    dropped_[slot] = dropped += slot % 2 == 0 && keep_[slot / 2] != 0 ? 0 : own[slot];
  }
}

Tally::Location Tally::locate(int64_t place) const {
  const int64_t slot = std::ranges::upper_bound(through_, place) - through_.begin();
  const int64_t bin = slot / 2;
  const bool is_tie = slot % 2 == 1;
  return {slot,
          {bin == 0 ? 0 : splitters_[bin - 1], splitters_[bin]},
          is_tie,
          !is_tie && keep_[bin] != 0 ? place - dropped_[slot] : -1};
}

}  // namespace rankwise::percentile
