// A message is a list of boxes: for each the index of its run, its ranges, and its cells.
#include "src/io/writing/held_parts.hpp"

namespace rankwise::io {

void HeldParts::add(size_t dataset, const Box& box, const std::byte* cells) {
  Dataset& into = datasets_[dataset];
  const int64_t bytes = volume(box) * into.element_bytes;
  if (bytes == 0) return;
  std::byte* const place = log_.append(bytes);
  std::copy_n(cells, bytes, place);
  Box last = box;
  for (Range& along : last) along.begin = along.end - 1;
  into.parts.push_back(
      {box, place, {offset_in(whole(into.shape), box), offset_in(whole(into.shape), last) + 1}});
}

void HeldParts::pack(const Run& run, int64_t index, std::vector<std::byte>& message) const {
  if (run.cells.empty()) return;
  const Dataset& dataset = datasets_[run.dataset];
  const std::vector<Box> boxes = boxes_of(run.cells, dataset.shape);
  const auto append = [&](std::span<const std::byte> bytes) {
    message.insert(message.end(), bytes.begin(), bytes.end());
  };
  for (const Part& part : dataset.parts) {
    if (part.span.within(run.cells).empty()) continue;
    for (const Box& box : boxes) {
      const Box common = overlap(box, part.box);
      if (volume(common) == 0) continue;
      append(std::as_bytes(std::span(&index, 1)));
      append(std::as_bytes(std::span(common)));
      const size_t start = message.size();
      message.resize(start + round_up(volume(common) * dataset.element_bytes, int64_t{sizeof index}));
      copy_overlap(&message[start], common, part.cells, part.box, dataset.element_bytes);
    }
  }
}

std::vector<std::vector<std::byte>> HeldParts::fetch(
    const std::function<std::vector<Run>(int rank)>& wanted_by) const {
  World& world = *team_.world;
  std::vector<std::vector<std::byte>> messages(world.size());
  for (int rank = 0; rank < world.size(); ++rank) {
    for (int64_t index = 0; const Run& run : wanted_by(rank)) pack(run, index++, messages[rank]);
  }
  log_.page_out();
  if (world.size() > 1) messages = world.all_to_all(messages);

  const std::vector<Run> runs = wanted_by(world.rank());
  std::vector<std::vector<std::byte>> cells;
  cells.reserve(runs.size());
  for (const Run& run : runs) cells.emplace_back(run.cells.size() * datasets_[run.dataset].element_bytes);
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
      const int64_t offset = offset_in(whole(dataset.shape), box) - runs[index].cells.begin;
      copy_cells({&cells[index][offset * dataset.element_bytes], strides_of(dataset.shape)},
                 {next, strides_of(shape_of(box))}, shape_of(box), dataset.element_bytes);
      next += round_up(volume(box) * dataset.element_bytes, int64_t{sizeof index});
    }
  }
  return cells;
}

}  // namespace rankwise::io
