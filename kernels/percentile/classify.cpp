#include "kernels/percentile/classify.hpp"

#include <array>
#include <atomic>

#include "build_info.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise::percentile {
namespace {

// A task copies its columns apart, and they stay in cache while it goes through them one by one.
constexpr int64_t task_rows = 8192;
constexpr int64_t task_columns = 16;
constexpr int64_t task_pitch = task_rows + 16;  // so that the columns do not share cache sets
// Searches that go down the splitters together, so that each need not wait for its own loads.
constexpr int64_t searches = 8;

template <class Storage>
void classify_part(const Storage* elements, int64_t length, const KeyFormat format, int64_t column,
                   const Bins& bins, const Candidates& kept, std::vector<int32_t>& counts,
                   std::vector<KeyOf<Storage>>& found) {
  using Key = KeyOf<Storage>;
  const int64_t size = bins.splitters.columns();
  const uint64_t* const splitters = &bins.splitters(column, 0);
  const uint8_t* const keep = &bins.keep(column, 0);
  counts.assign(Bins::slots_for(size), 0);
  int64_t found_count = 0;

  for (int64_t first = 0; first < length; first += searches) {
    std::array<Key, searches> keys{};
    std::array<int64_t, searches> bin{};
    for (int64_t i = 0; i < searches; ++i) keys[i] = format.key(elements[std::min(first + i, length - 1)]);
    for (int64_t step = size / 2; step > 0; step /= 2) {
      for (int64_t i = 0; i < searches; ++i)
        bin[i] += step & -int64_t{splitters[bin[i] + step - 1] < keys[i]};
    }
    for (int64_t i = 0; i < std::min(searches, length - first); ++i) {
      const bool is_tie = splitters[bin[i]] == keys[i];
      ++counts[format.is_missing(keys[i]) ? 2 * size : 2 * bin[i] + int64_t{is_tie}];
      found[found_count] = keys[i];
      found_count += keep[bin[i]] & int64_t{!is_tie};
    }
  }

  for (int64_t slot = 0; slot < std::ssize(counts); ++slot) {
    if (counts[slot] != 0) std::atomic_ref(bins.counts(column, slot)) += counts[slot];
  }
  const int64_t start = std::atomic_ref(kept.lengths[column]).fetch_add(found_count);
  const Range room = Range{start, start + found_count}.within({0, kept.keys.columns()});
  if (!room.empty()) std::copy_n(found.begin(), room.size(), &kept.keys.as<Key>()(column, room.begin));
}

/// Leaves `starts` pointing at the copies.
template <class Storage>
void copy_apart(std::array<const Storage*, task_columns>& starts, int64_t width, int64_t rows, int64_t stride,
                Storage* to) {
  constexpr int64_t rows_ahead = 8;  // The processor does not foresee strides of a page or more.
  for (int64_t row = 0; row < rows; ++row) {
    __builtin_prefetch(starts[0] + std::min(row + rows_ahead, rows - 1) * stride);
    for (int64_t i = 0; i < width; ++i) to[i * task_pitch + row] = starts[i][row * stride];
  }
  for (int64_t i = 0; i < width; ++i) starts[i] = to + i * task_pitch;
}

template <class Storage>
void classify_all(int threads, const Columns& columns, const Bins& bins, const Candidates& kept) {
#pragma omp parallel num_threads(threads)
  {
    std::vector<int32_t> counts;
    std::vector<KeyOf<Storage>> found(task_rows);
    std::vector<Storage> apart(columns.inner > 1 ? task_columns * task_pitch : 0);
#pragma omp for collapse(2) schedule(dynamic)
    for (int64_t top = 0; top < columns.rows; top += task_rows) {
      for (int64_t left = 0; left < columns.count(); left += task_columns) {
        const int64_t width = std::min(task_columns, columns.count() - left);
        std::array<const Storage*, task_columns> starts{};
        for (int64_t i = 0; i < width; ++i)
          starts[i] = columns.top_of<Storage>(left + i) + top * columns.inner;
        if (columns.inner > 1)
          copy_apart(starts, width, std::min(task_rows, columns.rows - top), columns.inner, apart.data());
        for (int64_t i = 0; i < width; ++i) {
          const int64_t length = std::min(task_rows, columns.length_of(left + i) - top);
          classify_part(starts[i], length, columns.format, left + i, bins, kept, counts, found);
        }
      }
    }
  }
}

}  // namespace

void classify(Stream& stream, const Columns& columns, const Bins& bins, const Candidates& kept) {
  if (columns.bytes() == 0) return;
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::classify(stream, columns, bins, kept);
  }
  StorageTypes::visit(columns.format.storage_type(), [&]<class Storage>(Storage) {
    classify_all<Storage>(stream.threads(), columns, bins, kept);
  });
}

}  // namespace rankwise::percentile
