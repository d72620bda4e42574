#include "src/io/writing/array_output.hpp"

#include "comm/partition.hpp"

namespace rankwise::io {

void ArrayOutput::add(const std::string& name, const std::vector<std::string>& dimensions,
                      ArrayPointer array) {
  const Array::Description& description = array->description();
  LargeDataset dataset{name, {}, description.type, description.meaning(), description.marker};
  for (size_t axis = 0; axis < dimensions.size(); ++axis)
    dataset.dimensions.emplace_back(dimensions[axis], description.shape[axis]);
  if (description.packing)
    dataset.numbers = {{"scale_factor", description.packing->scale},
                       {"add_offset", description.packing->offset}};
  const int64_t rows = description.row_axis;
  if (!dimensions.empty() && description.axes[rows].is_time && !description.axes[rows].coordinate)
    dataset.numbers[time_axis_mark] = static_cast<double>(rows);
  layout.large.push_back(std::move(dataset));
  arrays.push_back(std::move(array));
}

double ArrayOutput::bytes() const {
  double total = 0;
  for (const LargeDataset& dataset : layout.large)
    total += static_cast<double>(volume(dataset.shape()) * dataset.type.bytes);
  return total;
}

void ArrayOutput::write(World& world, const Output& output, int threads) const {
  constexpr int64_t bytes_at_once = int64_t{16} << 20;
  constexpr int64_t most_bytes_at_once = int64_t{1} << 30;
  Hdf5Writer writer = output.open_hdf5(layout);
  const auto phase = world.timings().during(Phase::read);
  std::vector<std::byte> cells;
  for (size_t index = 0; index < arrays.size(); ++index) {
    const Array::Description& description = arrays[index]->description();
    const int64_t bytes = description.type.bytes;
    Box own = whole(description.shape);
    if (own.empty() && !world.is_root()) continue;
    if (!own.empty()) own.front() = Partition(own.front().size(), world.size()).share(world.rank());
    const int64_t most = std::clamp(cells_in_a_layer_of_chunks(own, description.chunk_shape),
                                    bytes_at_once / bytes, most_bytes_at_once / bytes);
    for (const Box& part : split(own, most, description.chunk_shape)) {
      cells.resize(volume(part) * bytes);
      arrays[index]->read(part, cells.data(), threads);
      writer.write(layout.large[index].name, part, description.type, cells.data());
    }
  }
  writer.close();
}

}  // namespace rankwise::io
