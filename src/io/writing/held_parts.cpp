// A message is a list of boxes: for each the index of its run, its ranges, and its cells.
#include "src/io/writing/held_parts.hpp"

namespace rankwise::io {

void HeldParts::add(size_t dataset, const Box& box, const std::byte* cells) {
  Dataset& into = datasets_[dataset];
  const int64_t bytes = volume(box) * into.element_bytes;
  if (bytes == 0) return;
  const std::byte* const place = log_.append({cells, cells + bytes}, team_.threads);
  Box last = box;
  for (Range& along : last) along.begin = along.end - 1;
  into.parts.push_back(
      {box, place, {offset_in(whole(into.shape), box), offset_in(whole(into.shape), last) + 1}});
}

void HeldParts::for_each_overlap(const Run& run,
                                 const std::function<void(const Part&, const Box&)>& use) const {
  if (run.cells.empty()) return;
  const Dataset& dataset = datasets_[run.dataset];
  const std::vector<Box> boxes = boxes_of(run.cells, dataset.shape);
  for (const Part& part : dataset.parts) {
    if (part.span.within(run.cells).empty()) continue;
    for (const Box& box : boxes) {
      if (const Box common = overlap(box, part.box); volume(common) > 0) use(part, common);
    }
  }
}

void HeldParts::pack(const Run& run, int64_t index, std::vector<std::byte>& message) const {
  const auto append = [&](std::span<const std::byte> bytes) {
    message.insert(message.end(), bytes.begin(), bytes.end());
  };
  for_each_overlap(run, [&](const Part& part, const Box& common) {
    const int64_t element_bytes = datasets_[run.dataset].element_bytes;
    append(std::as_bytes(std::span(&index, 1)));
    append(std::as_bytes(std::span(common)));
    const size_t start = message.size();
    message.resize(start + round_up(volume(common) * element_bytes, int64_t{sizeof index}));
    copy_overlap(&message[start], common, part.cells, part.box, element_bytes);
  });
}

std::vector<std::vector<std::byte>> HeldParts::fetch(
    const std::function<std::vector<Run>(int rank)>& wanted_by) const {
  World& world = *team_.world;
  std::vector<std::vector<std::byte>> messages(world.size());
  for (int rank = 0; rank < world.size(); ++rank) {
    if (rank == world.rank()) continue;
    for (int64_t index = 0; const Run& run : wanted_by(rank)) pack(run, index++, messages[rank]);
  }

  const std::vector<Run> runs = wanted_by(world.rank());
  std::vector<std::vector<std::byte>> cells(runs.size());
  const auto put = [&](int64_t index, const Box& box, const std::byte* from, const Box& from_box) {
    const Dataset& dataset = datasets_[runs[index].dataset];
    const int64_t offset = offset_in(whole(dataset.shape), box) - runs[index].cells.begin;
    copy_cells({&cells[index][offset * dataset.element_bytes], strides_of(dataset.shape)},
               {from + offset_in(from_box, box) * dataset.element_bytes, strides_of(shape_of(from_box))},
               shape_of(box), dataset.element_bytes);
  };
  team_.alone().run(std::ssize(runs), [&](int64_t index) {
    const Run& run = runs[index];
    if (!run.cells.empty()) cells[index].resize(run.cells.size() * datasets_[run.dataset].element_bytes);
    for_each_overlap(run,
                     [&](const Part& part, const Box& common) { put(index, common, part.cells, part.box); });
  });
  log_.page_out();

  if (world.size() > 1) messages = world.all_to_all(messages);
  for (const std::vector<std::byte>& message : messages) {
    for (const std::byte* next = message.data(); next != message.data() + message.size();) {
      const auto take = [&](std::span<std::byte> to) {
        std::copy_n(std::exchange(next, next + to.size()), to.size(), to.data());
      };
      int64_t index = 0;
      take(std::as_writable_bytes(std::span(&index, 1)));
      const Dataset& dataset = datasets_[runs[index].dataset];
      Box box(dataset.shape.size());
      take(std::as_writable_bytes(std::span(box)));
      put(index, box, next, box);
      next += round_up(volume(box) * dataset.element_bytes, int64_t{sizeof index});
    }
  }
  return cells;
}

}  // namespace rankwise::io
