#include "kernels/percentile/select.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "build_info.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise::percentile {
namespace {

constexpr int most_bin_bits = 12;
constexpr size_t longest_to_sort = 32;

struct WantedPlace {
  int64_t place;
  uint64_t* key;
};

/// Calls `use(key, look_up(key))` in order. A few are looked up first, so that no load waits to learn where
/// an earlier store goes.
template <class Key, class LookUp, class Use>
void for_each_looked_up(std::span<Key> keys, LookUp look_up, Use use) {
  constexpr size_t batch = 8;
  for (; keys.size() >= batch; keys = keys.subspan(batch)) {
    [&]<size_t... index>(std::index_sequence<index...>) {
      const std::array held{keys[index]...};
      const std::array found{look_up(held[index])...};
      (use(held[index], found[index]), ...);
    }
    (std::make_index_sequence<batch>());
  }
  for (const Key key : keys) use(key, look_up(key));
}

/// Radix selection. One for each thread, which reuses its memory from column to column.
template <class Key>
class Selector {
 public:
  template <class Storage>
  void select(const Columns& columns, int64_t column, const Targets& targets, int64_t first_column,
              const Selection& found) {
    const int64_t length = columns.length_of(column);
    const Storage* const elements = columns.top_of<Storage>(column);
    const KeyFormat format = columns.format;
    const int64_t stride = columns.inner;
    keys_.resize(length);
    if (stride == 1 && format.is_of_keys()) {
      std::copy_n(elements, length, keys_.begin());
    } else {
      for (int64_t row = 0; row < length; ++row) keys_[row] = format.key(elements[row * stride]);
    }
    Extremes extremes(keys_);
    if (format.is_missing(extremes.highest)) {
      std::erase(keys_, last_key<Key>);
      extremes = Extremes(keys_);
    }
    const int64_t valid = found.valid[column] = std::ssize(keys_);

    wanted_.clear();
    for (int64_t target = 0; target < targets.count; ++target) {
      const int64_t place = targets.place(first_column + column, target, valid);
      found.keys(column, target) = place < 0 ? 0 : last_key<Key>;
      if (place >= 0 && place < valid) wanted_.push_back({place, &found.keys(column, target)});
    }
    std::ranges::sort(wanted_, {}, &WantedPlace::place);
    spare_.resize(keys_.size());
    if (!wanted_.empty()) narrow(keys_, extremes, spare_, wanted_);
  }

 private:
  struct Extremes {
    Key lowest = last_key<Key>;
    Key highest = 0;

    explicit Extremes(std::span<const Key> keys) {
      for (const Key key : keys) {
        lowest = std::min(lowest, key);
        highest = std::max(highest, key);
      }
    }
  };

  struct Bin {
    Range keys;
    std::span<WantedPlace> wanted;
  };

  /// Counts `keys` in equal bins between their extremes, moves the bins that hold a wanted place to `spare`,
  /// and goes on in each of those. Every level takes several bits off the range, so there are few.
  void narrow(std::span<Key> keys, Extremes extremes, std::span<Key> spare, std::span<WantedPlace> wanted) {
    const Key lowest = extremes.lowest;
    const Key highest = extremes.highest;
    if (keys.size() <= longest_to_sort || lowest == highest) {
      if (lowest != highest) std::ranges::sort(keys);
      for (const WantedPlace& each : wanted) *each.key = keys[each.place];
      return;
    }

    const int bits = std::min<int>(most_bin_bits, static_cast<int>(std::bit_width(keys.size())));
    const int shift =
        std::max(0, static_cast<int>(std::bit_width(static_cast<Key>(highest - lowest))) - bits);
    cursors_.assign(((highest - lowest) >> shift) + 1, 0);
    int32_t* const cursors = cursors_.data();
    const auto bin_of = [=](Key key) { return (key - lowest) >> shift; };
    for_each_looked_up(keys, bin_of, [=](Key /*key*/, Key bin) { ++cursors[bin]; });

    std::vector<Bin> bins;
    auto next = wanted.begin();
    for (int64_t bin = 0, before = 0, kept = 0; bin < std::ssize(cursors_); ++bin) {
      const int32_t count = std::exchange(cursors[bin], -1);
      const auto first = next;
      for (; next != wanted.end() && next->place < before + count; ++next) next->place -= before;
      before += count;
      if (first == next) continue;
      bins.push_back({{kept, kept + count}, {first, next}});
      cursors[bin] = static_cast<int32_t>(std::exchange(kept, kept + count));
    }
    // The few that are kept first move to the front, which needs no branch.
    Key* end = keys.data();
    for_each_looked_up(
        keys, [=](Key key) { return cursors[bin_of(key)] >= 0; },
        [&](Key key, bool is_kept) {
          *end = key;
          end += is_kept ? 1 : 0;
        });
    for (const Key key : std::span(keys.data(), end)) spare[cursors[bin_of(key)]++] = key;
    for (const Bin& bin : bins) {
      const std::span<Key> own = spare.subspan(bin.keys.begin, bin.keys.size());
      narrow(own, Extremes(own), keys.subspan(bin.keys.begin, bin.keys.size()), bin.wanted);
    }
  }

  std::vector<Key> keys_;
  std::vector<Key> spare_;
  std::vector<WantedPlace> wanted_;
  std::vector<int32_t> cursors_;
};

template <class Storage>
void select_each(int threads, const Columns& columns, const Targets& targets, int64_t first_column,
                 const Selection& found) {
#pragma omp parallel num_threads(threads) if (columns.count() > 1)
  {
    Selector<KeyOf<Storage>> selector;
#pragma omp for schedule(guided)
    for (int64_t column = 0; column < columns.count(); ++column) {
      selector.template select<Storage>(columns, column, targets, first_column, found);
    }
  }
}

}  // namespace

bool reads_interleaved(const Stream& stream, const Columns& columns, int64_t targets) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::reads_interleaved(stream, columns, targets);
  }
  return false;
}

void select(Stream& stream, const Columns& columns, const Targets& targets, int64_t first_column,
            const Selection& found) {
  if (columns.count() == 0) return;
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::select(stream, columns, targets, first_column, found);
  }
  StorageTypes::visit(columns.format.storage_type(), [&]<class Storage>(Storage) {
    select_each<Storage>(stream.threads(), columns, targets, first_column, found);
  });
}

}  // namespace rankwise::percentile
