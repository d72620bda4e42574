#include "src/core/device_stager.hpp"

#include "kernels/primitives/strided_copy.hpp"

namespace rankwise {
namespace {

constexpr int64_t piece_bytes = int64_t{32} << 20;

/// As far as `box` can hold it.
int64_t cells_of_a_chunk(const Box& box, const Shape& chunk_shape) {
  return volume(overlap(whole(chunk_shape), whole(shape_of(box))));
}

}  // namespace

std::byte* DeviceStager::next_buffer(int64_t bytes) {
  Pinned& buffer = buffers_[turn_++ % buffers_.size()];
  if (buffer.bytes < bytes) {
    const auto phase = context_.during(Phase::transfer);
    buffer = {};
    buffer = {context_.stream().allocate_host(bytes), bytes};
  }
  return buffer.memory.get();
}

void DeviceStager::start_copy(std::byte* to, const std::byte* from, int64_t bytes) {
  const auto phase = context_.during(Phase::transfer);
  context_.stream().synchronize();
  context_.stream().copy(to, from, bytes);
}

void DeviceStager::load(Array& array, const Box& box, std::byte* to) {
  const auto phase = context_.during(Phase::read);
  const int threads = context_.stream().threads();
  context_.world.refuse_if_cancelled();
  if (volume(box) == 0 || array.copy_on_device(box, to)) return;
  if (!context_.device.is_gpu()) return array.read(box, to, threads);

  const int64_t element_bytes = array.description().type.bytes;
  const Shape& chunk_shape = array.description().chunk_shape;
  const int64_t layer = cells_in_a_layer_of_chunks(box, chunk_shape);
  if (2 * layer * element_bytes > context_.host_buffer_bytes) return load_by_chunks(array, box, to);
  // A thread inflates a chunk, and all should have one.
  const int64_t for_threads = chunk_shape.empty() ? 0 : threads * cells_of_a_chunk(box, chunk_shape);
  const int64_t most = std::max({piece_bytes / element_bytes, layer,
                                 std::min(for_threads, context_.host_buffer_bytes / element_bytes / 2)});
  for (const Box& piece : split(box, most, chunk_shape)) {
    std::byte* const buffer = next_buffer(volume(piece) * element_bytes);
    array.read(piece, buffer, threads);
    start_copy(to + offset_in(box, piece) * element_bytes, buffer, volume(piece) * element_bytes);
  }
}

void DeviceStager::load_by_chunks(Array& array, const Box& box, std::byte* to) {
  const int64_t element_bytes = array.description().type.bytes;
  const int64_t most = context_.host_buffer_bytes / element_bytes;
  const Shape& chunk = array.description().chunk_shape;
  for (const Box& chunks : split(tiles_touching(box, chunk), most / cells_of_a_chunk(box, chunk))) {
    for (const Box& part : split(overlap(cells_of_tiles(chunks, chunk), box), most)) {
      // One buffer serves, since its copy is over long before the next chunks could be inflated.
      context_.stream().synchronize();
      turn_ = 0;
      std::byte* const buffer = next_buffer(std::min(most, volume(box)) * element_bytes);
      array.read(part, buffer, context_.stream().threads());
      copy_strided(context_.stream(), {to + offset_in(box, part) * element_bytes, strides_of(shape_of(box))},
                   {buffer, strides_of(shape_of(part))}, shape_of(part), element_bytes);
    }
  }
}

void DeviceStager::store(const std::byte* from, const Box& box, int64_t element_bytes,
                         const std::function<void(const Box&, const std::byte*)>& write) {
  if (volume(box) == 0) return;
  if (!context_.device.is_gpu()) return write(box, from);

  context_.stream().synchronize();  // so that kernels are not counted as transfer
  const std::vector<Box> pieces = split(box, piece_bytes / element_bytes);
  const std::byte* arrived = nullptr;
  for (size_t index = 0; index < pieces.size(); ++index) {
    const int64_t bytes = volume(pieces[index]) * element_bytes;
    std::byte* const buffer = next_buffer(bytes);
    start_copy(buffer, from + offset_in(box, pieces[index]) * element_bytes, bytes);
    if (index > 0) write(pieces[index - 1], arrived);
    arrived = buffer;
  }
  const auto phase = context_.during(Phase::transfer);
  context_.stream().synchronize();
  write(pieces.back(), arrived);
}

void DeviceStager::store(const std::byte* from, const Box& box, int64_t element_bytes, const BoxSink& sink,
                         size_t dataset) {
  if (sink.from_device) return sink.from_device(dataset, box, from);
  store(from, box, element_bytes, std::bind_front(std::cref(sink.from_host), dataset));
}

void DeviceWindow::reserve(int64_t cells, const Box& first) {
  const int64_t bytes = cells * array_.description().type.bytes;
  if (bytes <= buffer_.span().size() || array_.find_on_device(first) != nullptr) return;
  held_.reset();
  buffer_ = {};
  buffer_ = {stager_.context().device, bytes};
}

std::byte* DeviceWindow::show(const Box& box) {
  stager_.context().world.refuse_if_cancelled();
  if (std::byte* const address = array_.find_on_device(box)) return address;
  reserve(volume(box), box);
  if (std::exchange(held_, box) != box) stager_.load(array_, box, buffer_.span().address());
  return buffer_.span().address();
}

}  // namespace rankwise
