// The lists of the roots, from lists that are sorted once for all trees.
#include "kernels/tree/chunks.hpp"

namespace rankwise::tree {
namespace {

/// The tasks of a tree come together, so that its weights stay in the cache.
struct Planting {
  Samples samples;
  Lists sorted;
  Chunks chunks;
  uint32_t* before;  ///< [tree][chunk][column]: the samples in the chunks before. Null if no row is absent.

  template <class Visit>
  RANKWISE_PORTABLE void for_each_sample(int64_t task, Visit visit) const {
    const int64_t tree = task / chunks.tasks();
    const List list = sorted[task % chunks.columns];
    const Range part = chunks.of_task(task % chunks.tasks());
    for (int64_t position = part.begin; position < part.end; ++position) {
      const Entry entry = list[position];
      visit(tree, entry, samples.is_present(samples.sample(tree, entry.tag)));
    }
  }
};

struct CountSamples {
  Planting planting;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    uint32_t count = 0;
    planting.for_each_sample(
        task, [&](int64_t /*tree*/, Entry /*entry*/, bool is_present) { count += is_present ? 1 : 0; });
    planting.before[task] = count;
  }
};

struct PlantSamples {
  Planting planting;
  const uint32_t* begins;
  Lists to;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const Chunks& chunks = planting.chunks;
    const int64_t own_task = task % chunks.tasks();
    const uint32_t begin = begins[task / chunks.tasks()];
    if (begin == LevelNodes::closed) return;
    const List list = to[task % chunks.columns];
    int64_t position =
        begin + (planting.before == nullptr
                     ? chunks.of_task(own_task).begin
                     : planting.before[task] - planting.before[task - own_task + task % chunks.columns]);
    planting.for_each_sample(task, [&](int64_t tree, Entry entry, bool is_present) {
      store_if(is_present, list, position, {entry.code, planting.samples.tag_of(tree, entry.tag)});
      position += is_present ? 1 : 0;
    });
  }
};

/// For a lone tree with all rows on a GPU, where neighbouring lanes then write neighbouring entries.
struct TagEntry {
  Samples samples;
  Lists sorted;
  Lists to;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t run = cell / List::run;
    const int64_t position = run / sorted.columns * List::run + cell % List::run;
    if (position >= samples.rows) return;
    const Entry entry = sorted[run % sorted.columns][position];
    to[run % sorted.columns][position] = {entry.code, samples.tag_of(0, entry.tag)};
  }
};

}  // namespace

void plant(Device& device, const Growth& growth, const LevelNodes& roots, const Lists& sorted,
           const Lists& to) {
  Stream& stream = device.stream();
  const Samples& samples = growth.samples;
  const Chunks chunks(stream, growth.rules, samples.rows, sorted.columns, 1);
  const int64_t tasks = samples.trees * chunks.tasks();
  const int64_t cells = samples.trees * chunks.cells();
  const bool has_all = roots.level.positions == roots.level.open_count * samples.rows;
  if (has_all && samples.trees == 1 && stream.on_gpu())
    return for_each_task(stream, round_up(samples.rows, List::run) * sorted.columns, cells,
                         TagEntry{samples, sorted, to});
  const Buffer<uint32_t> before(device, has_all ? 0 : tasks);
  const Planting planting{samples, sorted, chunks, has_all ? nullptr : before.span().address()};
  if (!has_all) {
    for_each_task(stream, tasks, cells, CountSamples{planting});
    sum_rows_above<uint32_t>(device, {planting.before, samples.trees * chunks.count, chunks.columns});
  }
  for_each_task(stream, tasks, cells, PlantSamples{planting, roots.begins.span().address(), to});
}

}  // namespace rankwise::tree
