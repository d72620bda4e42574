// From the records of some nodes to their tallies, and to the list of those that are open.
#include "kernels/tree/records.hpp"

namespace rankwise::tree {
namespace {

/// The columns of the matrix in which each node counts what it takes.
enum Takes : int { open_taken, positions_taken, classes_taken, kinds_taken };

struct JudgeNodes {
  Rules rules;
  Records records;
  bool may_split;
  Matrix<uint32_t> takes;
  uint32_t* longest;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    const Child child = records.children[node];
    const uint64_t* const record = records.words + child.record;
    uint32_t present = 0;
    for (uint32_t place = 0; place < child.classes; ++place) present += record[1 + place] > 0 ? 1 : 0;
    const bool is_pure = rules.is_regression() ? records.of_targets(node).is_pure() : present == 1;
    const auto size = static_cast<int64_t>(record[0]);
    const bool is_open =
        may_split && !is_pure && size >= rules.min_samples_split && size / 2 >= rules.min_samples_leaf;
    takes(node, open_taken) = is_open ? 1 : 0;
    takes(node, positions_taken) = is_open ? static_cast<uint32_t>(size) : 0;
    takes(node, classes_taken) = present;
    if (is_open && size > atomic_peek(*longest)) atomic_max(*longest, static_cast<uint32_t>(size));
  }
};

struct ListNodes {
  Growth growth;
  Records records;
  Matrix<uint32_t> before;
  Tally* tallies;
  ClassWeight* classes;
  OpenNode* open;
  uint32_t* begins;
  uint32_t* places;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    const bool is_open = before(node + 1, open_taken) != before(node, open_taken);
    begins[node] = is_open ? before(node, positions_taken) : LevelNodes::closed;
    places[node] = is_open ? before(node, open_taken) : LevelNodes::closed;
    if (is_open)
      open[places[node]] = {begins[node], before(node + 1, positions_taken), static_cast<uint32_t>(node)};

    const Child child = records.children[node];
    Tally tally{0, 0, child.seed, {}, before(node, classes_taken), 0};
    if (growth.rules.is_regression()) {
      const TargetRecord& record = records.of_targets(node);
      tally = {static_cast<int128>(record.sum()), record.weight, child.seed, record.grid(), 0, 0};
    }
    for (uint32_t place = 0; place < child.classes; ++place) {
      const uint64_t weight = records.words[child.record + 1 + place];
      if (weight == 0) continue;
      classes[tally.first_class + tally.classes++] = {weight,
                                                      records.classes[child.first_class + place].label};
      tally.weight += weight;
      tally.sum += uses_entropy(growth.rules.criterion) ? EntropyTerm<uint64_t>{growth.logs}(weight)
                                                        : GiniTerm<uint64_t>{}(weight);
    }
    tallies[node] = tally;
  }
};

template <class Recorder>
struct RecordRoots {
  Records records;
  Chunks chunks;  ///< Of the rows, with a column for each tree.

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const Samples& samples = records.samples;
    const int64_t tree = task % chunks.columns;
    const Range rows = chunks.of_task(task);
    Recorder recorder(records, tree);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      if (samples.is_present(samples.sample(tree, row)))
        recorder.add(samples, {0, samples.tag_of(tree, row)});
    }
    recorder.flush();
  }
};

}  // namespace

LevelNodes open_children(Device& device, const Growth& growth, const Children& children,
                         const uint64_t* records, int64_t depth) {
  Stream& stream = device.stream();
  const int64_t count = children.size();
  const Records found{growth.samples, children.nodes.span().address(), children.classes,
                      const_cast<uint64_t*>(records)};
  const Buffer<uint32_t> memory(device, (count + 1) * kinds_taken + 1);
  // The totals, and then the size of the largest open node.
  const Span<uint32_t> ends = memory.slice({count * kinds_taken, memory.span().size()});
  stream.zero(ends.as<std::byte>());
  const Matrix<uint32_t> takes(memory.span().address(), count + 1, kinds_taken);
  for_each_task(
      stream, count, children.words,
      JudgeNodes{growth.rules, found, depth < growth.rules.max_depth, takes, ends.address() + kinds_taken});
  sum_rows_above(device, takes);
  const std::vector<uint32_t> totals = stream.download(ends);

  LevelNodes nodes{{device, count},
                   {device, totals[classes_taken]},
                   {device, totals[open_taken]},
                   {device, count},
                   {device, count}};
  nodes.level = {nodes.open.span().address(),    totals[open_taken],
                 totals[positions_taken],        totals.back(),
                 nodes.tallies.span().address(), nodes.classes.span().address()};
  for_each_task(
      stream, count, 2 * children.words,
      ListNodes{growth, found, takes, nodes.tallies.span().address(), nodes.classes.span().address(),
                nodes.open.span().address(), nodes.begins.span().address(), nodes.places.span().address()});
  return nodes;
}

LevelNodes open_roots(Device& device, const Growth& growth, const TreeSeeds& seeds) {
  const Samples& samples = growth.samples;
  std::vector<ClassWeight> all_classes(samples.answers.classes);
  for (uint32_t label = 0; label < all_classes.size(); ++label) all_classes[label].label = label;
  const int64_t words = record_words(growth.rules, samples.answers.classes);
  std::vector<Child> nodes(samples.trees);
  for (int64_t tree = 0; tree < samples.trees; ++tree)
    nodes[tree] = {seeds.of_root(tree), tree * words, 0, static_cast<uint32_t>(all_classes.size())};

  Stream& stream = device.stream();
  const Buffer<ClassWeight> classes(device, all_classes);
  const Children roots{{device, nodes}, classes.span().address(), samples.trees * words, {}};
  const Buffer<uint64_t> memory(device, roots.words);
  const Records records{samples, roots.nodes.span().address(), roots.classes, memory.span().address()};
  const Chunks chunks(stream, growth.rules, samples.rows, samples.trees, 4);
  stream.zero(memory.span().as<std::byte>());
  for_each_recorder(growth.rules, [&]<class Recorder>(std::type_identity<Recorder>) {
    for_each_task(stream, chunks.tasks(), chunks.cells(), RecordRoots<Recorder>{records, chunks});
  });
  return open_children(device, growth, roots, records.words, 0);
}

}  // namespace rankwise::tree
