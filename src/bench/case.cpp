#include "src/bench/case.hpp"

#include "kernels/runtime/buffer.hpp"
#include "src/io/arrays/device_stager.hpp"

namespace rankwise {

void write_drawn(const Context& context, io::Hdf5Writer& writer, const io::LargeDataset& dataset,
                 const std::function<void(const io::Box&, Block)>& draw, int64_t whole_row) {
  constexpr int64_t batch_bytes = int64_t{64} << 20;
  const auto phase = context.during(Phase::compute);
  const ElementType type = dataset.type;
  io::Box own = io::whole(dataset.shape());
  own[0] = Partition(own[0].size(), context.world.size()).share(context.world.rank());
  const int64_t most =
      std::max(whole_row,
               std::min(std::min(batch_bytes, context.device.memory_limit()) / type.bytes, io::volume(own)));
  const Buffer<std::byte> batch(context.device, most * type.bytes);
  io::DeviceStager stager(context);
  Progress progress(context.console, "writing " + dataset.name);
  for (const io::Box& box : io::split(own, most)) {
    progress.update(io::offset_in(own, box), io::volume(own));
    draw(box, {batch.span(), type, box[0].size(), io::volume(box) / box[0].size()});
    stager.store(batch.span().address(), box, type.bytes, [&](const io::Box& part, const std::byte* values) {
      writer.write(dataset.name, part, type, values);
    });
  }
}

}  // namespace rankwise
