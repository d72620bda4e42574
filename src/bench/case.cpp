#include "src/bench/case.hpp"

#include "kernels/runtime/buffer.hpp"
#include "src/core/device_stager.hpp"

namespace rankwise {

void write_drawn(const JobContext& context, io::Hdf5Writer& writer, const io::LargeDataset& dataset,
                 const std::function<void(const Box&, Block)>& draw, int64_t whole_row) {
  constexpr int64_t batch_bytes = int64_t{64} << 20;
  const auto phase = context.during(Phase::compute);
  const ElementType type = dataset.type;
  Box own = whole(dataset.shape());
  own[0] = Partition(own[0].size(), context.world.size()).share(context.world.rank());
  const int64_t most = std::max(
      whole_row, std::min(std::min(batch_bytes, context.device.memory_limit()) / type.bytes, volume(own)));
  const Buffer<std::byte> batch(context.device, most * type.bytes);
  DeviceStager stager(context);
  Progress progress(context.logger, "writing " + dataset.name);
  for (const Box& box : split(own, most)) {
    progress.update(offset_in(own, box), volume(own));
    draw(box, {batch.span(), type, box[0].size(), volume(box) / box[0].size()});
    stager.store(batch.span().address(), box, type.bytes, [&](const Box& part, const std::byte* values) {
      writer.write(dataset.name, part, type, values);
    });
  }
}

}  // namespace rankwise
