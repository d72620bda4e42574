// The keys at chosen places in the sorted order of columns, however long they are and wherever they lie.
#pragma once

#include <functional>

#include "kernels/percentile/select.hpp"
#include "src/core/base/context.hpp"

namespace rankwise::percentile {

/// What a rank has of some columns.
struct LocalColumns {
  KeyFormat format;
  int64_t columns = 0;
  std::vector<Range> batches;  ///< Of its rows.
  /// Queues a batch's way into device memory, where it stays until the next call.
  std::function<Columns(Range)> load;
  /// Whether the other ranks have the other rows, and so work on these columns too.
  bool is_spread = false;

  static LocalColumns in_memory(const Columns& held, bool is_spread) {
    return {held.format, held.count(), {{0, held.rows}}, [held](Range) { return held; }, is_spread};
  }

  int64_t rows() const { return batches.empty() ? 0 : batches.back().end - batches.front().begin; }
};

/// `Targets`, with its numbers in host memory.
struct HostTargets {
  Targets::Kind kind = Targets::Kind::percentiles;
  int64_t count = 0;
  std::vector<double> numbers;
  int64_t numbers_per_column = 0;
  Method method = Method::linear;

  Targets with_numbers_at(const double* address) const {
    return {kind, count, address, numbers_per_column, method};
  }
};

/// Places are sought in pairs of neighbours, at most this many at once.
inline constexpr int64_t most_pairs = 128;
/// The memory that the search cannot do without, for each column that is long or spread.
inline constexpr int64_t search_bytes_per_column = 48 << 10;

/// Collective if the share is spread. Beyond the above it takes under a quarter of the share's bytes, or a
/// few megabytes, and makes more passes if less is left. `targets` is `wanted` as the device sees it.
void find_places(const JobContext& context, const LocalColumns& share, const HostTargets& wanted,
                 const Targets& targets, const Selection& found);

/// Collective. The keys at `places` in the order of all ranks' `keys`, each of which is one row.
std::vector<uint64_t> keys_at_places(const JobContext& context, const Block& keys,
                                     const std::vector<int64_t>& places);
/// For each of `keys`, the range of its equals in the only row of `sorted`.
std::vector<Range> equals_in(const JobContext& context, const Block& sorted,
                             const std::vector<uint64_t>& keys);

}  // namespace rankwise::percentile
