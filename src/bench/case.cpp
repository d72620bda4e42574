#include "src/bench/case.hpp"

#include "kernels/runtime/buffer.hpp"

namespace rankwise {

DeviceRows::DeviceRows(const JobContext& machine, ElementType type, int64_t rows,
                       std::optional<int64_t> columns) {
  const int64_t row_bytes = columns.value_or(1) * type.bytes;
  const int64_t most_rows = std::ranges::max(machine.world.all_gather(rows));
  if (most_rows > machine.device.memory_left() / row_bytes) {
    throw out_of_resources("a rank's part of the input takes {}, and it has {}",
                           readable_bytes(static_cast<double>(most_rows) * static_cast<double>(row_bytes)),
                           readable_bytes(machine.device.memory_left())) |
        Remedy{"size", "lower {}"};
  }
  memory_ = machine.device.set_aside(most_rows * row_bytes);
  block_ = {{memory_.get(), rows * row_bytes}, type, rows, columns.value_or(1)};
  const Location location = machine.device.is_gpu() ? Location::gpu : Location::host;
  view_ = Tensor(memory_, type, columns ? Shape{rows, *columns} : Shape{rows}, location).view();
}

void write_drawn(const JobContext& context, io::Hdf5Writer& writer, const io::LargeDataset& dataset,
                 const std::function<void(const Box&, Block)>& draw, int64_t whole_row) {
  constexpr int64_t batch_bytes = int64_t{16} << 20;
  const auto phase = context.during(Phase::compute);
  const ElementType type = dataset.type;
  Box own = whole(dataset.shape());
  own[0] = Partition(own[0].size(), context.world.size()).share(context.world.rank());
  const int64_t most = std::max(
      whole_row, std::min(std::min(batch_bytes, context.device.memory_limit()) / type.bytes, volume(own)));
  const Buffer<std::byte> batch(context.device, most * type.bytes);
  Progress progress(context.logger, "writing " + dataset.name);
  for (const Box& box : split(own, most)) {
    progress.update(offset_in(own, box), volume(own));
    draw(box, {batch.span(), type, box[0].size(), volume(box) / box[0].size()});
    const std::vector<std::byte> values =
        context.stream().download(batch.slice({0, volume(box) * type.bytes}));
    writer.write(dataset.name, box, type, values.data());
  }
}

}  // namespace rankwise
