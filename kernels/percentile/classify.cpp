#include "kernels/percentile/classify.hpp"

#include <array>
#include <atomic>

#include "build_info.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise::percentile {
namespace {

// A task's rows stay in cache while it goes through its columns one by one.
constexpr int64_t task_rows = 8192;
constexpr int64_t task_columns = 16;
// Searches that go down the splitters together, so that each need not wait for its own loads.
constexpr int64_t searches = 8;

template <class Storage>
void classify_part(const Columns& columns, int64_t column, Range rows, const Bins& bins,
                   const Candidates& kept, std::vector<int32_t>& counts, std::vector<KeyOf<Storage>>& found) {
  using Key = KeyOf<Storage>;
  const KeyFormat format = columns.format;
  const int64_t size = bins.splitters.columns();
  const uint64_t* const splitters = &bins.splitters(column, 0);
  const uint8_t* const keep = &bins.keep(column, 0);
  const Storage* const elements = columns.top_of<Storage>(column);
  counts.assign(Bins::slots_for(size), 0);
  int64_t found_count = 0;

  for (int64_t first = rows.begin; first < rows.end; first += searches) {
    std::array<Key, searches> keys{};
    std::array<int64_t, searches> bin{};
    for (int64_t i = 0; i < searches; ++i)
      keys[i] = format.key(elements[std::min(first + i, rows.end - 1) * columns.inner]);
    for (int64_t step = size / 2; step > 0; step /= 2) {
      for (int64_t i = 0; i < searches; ++i)
        bin[i] += step & -int64_t{splitters[bin[i] + step - 1] < keys[i]};
    }
    for (int64_t i = 0; i < std::min(searches, rows.end - first); ++i) {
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

template <class Storage>
void classify_all(int threads, const Columns& columns, const Bins& bins, const Candidates& kept) {
#pragma omp parallel num_threads(threads)
  {
    std::vector<int32_t> counts;
    std::vector<KeyOf<Storage>> found(task_rows);
#pragma omp for collapse(2) schedule(dynamic)
    for (int64_t top = 0; top < columns.rows; top += task_rows) {
      for (int64_t left = 0; left < columns.count(); left += task_columns) {
        for (int64_t column = left; column < std::min(left + task_columns, columns.count()); ++column) {
          const Range rows = Range{top, top + task_rows}.within({0, columns.length_of(column)});
          classify_part<Storage>(columns, column, rows, bins, kept, counts, found);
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
