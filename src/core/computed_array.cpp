#include "src/core/computed_array.hpp"

#include "kernels/group/survey.hpp"
#include "src/core/slab_plan.hpp"

namespace rankwise {
namespace {

// The host's stay in its caches.
constexpr int64_t computed_cells_per_thread = 1 << 17;
constexpr int64_t computed_cells_on_gpu = 1 << 24;

}  // namespace

const std::byte* ComputedArray::Workspace::load(Array& operand, const Box& box) {
  const bool is_where_it_lies = stager_ != nullptr || !is_beside_gpu_;
  if (const std::byte* const in_place = is_where_it_lies ? operand.find_on_device(box) : nullptr)
    return in_place;
  std::byte* const place = take<std::byte>(volume(box) * operand.description().type.bytes).address();
  stager_ != nullptr ? stager_->load(operand, box, place) : operand.read(box, place, stream_.threads());
  return place;
}

Span<const uint64_t> ComputedArray::Workspace::load(const std::vector<uint64_t>& list) {
  if (stager_ == nullptr || list.empty()) return {list.data(), std::ssize(list)};
  const Span<uint64_t> place = take<uint64_t>(std::ssize(list));
  stream_.upload(place, list.data());
  return place;
}

const std::byte* ComputedArray::Workspace::spread(Array& operand, const Box& box, int64_t row_axis) {
  const Description& own = operand.description();
  const bool has_all_axes = own.shape.size() == box.size();
  Box stored = box;
  for (int64_t axis = 0; axis < std::ssize(box); ++axis) {
    if (has_all_axes ? own.shape[axis] == 1 : axis != row_axis) stored[axis] = {0, 1};
  }
  const std::byte* const elements = load(operand, has_all_axes ? stored : Box{box[row_axis]});
  if (volume(stored) == volume(box)) return elements;
  Shape strides = strides_of(shape_of(stored));
  for (size_t axis = 0; axis < box.size(); ++axis) strides[axis] *= stored[axis].size() > 1 ? 1 : 0;
  std::byte* const repeated = take<std::byte>(volume(box) * own.type.bytes).address();
  copy_strided(stream_, {repeated, strides_of(shape_of(box))}, {elements, strides}, shape_of(box),
               own.type.bytes);
  return repeated;
}

std::vector<Box> ComputedArray::pieces_of(const Box& box, int64_t cells) const {
  const Shape& chunk_shape = description().chunk_shape;
  return split(box, std::max(cells, cells_in_a_layer_of_chunks(box, chunk_shape)), chunk_shape);
}

int64_t ComputedArray::workspace_bytes(const std::vector<Box>& pieces) const {
  int64_t cells = 0;
  for (const Box& piece : pieces) cells = std::max(cells, volume(piece));
  const Needs own = needs();
  return cells * own.bytes_per_cell + own.allocations * alignment;
}

void ComputedArray::read(const Box& box, std::byte* to, int threads) {
  const std::vector<Box> pieces = pieces_of(box, threads * computed_cells_per_thread);
  host_memory_.resize(std::max<size_t>(host_memory_.size(), workspace_bytes(pieces)));
  const std::unique_ptr<Stream> host = make_cpu_stream(threads);
  for (const Box& piece : pieces) {
    Workspace workspace(*host, nullptr, stager_.context().device.is_gpu(), host_memory_.data());
    compute(workspace, piece, to + offset_in(box, piece) * description().type.bytes);
  }
}

bool ComputedArray::copy_on_device(const Box& box, std::byte* to) {
  Device& device = stager_.context().device;
  if (!device.is_gpu()) return false;
  const Needs own = needs();
  const int64_t fitting = device.memory_left() / 2 / (own.bytes_per_cell + 1);
  const std::vector<Box> pieces =
      pieces_of(box, std::clamp(fitting, computed_cells_per_thread, computed_cells_on_gpu));
  const int64_t bytes = workspace_bytes(pieces) + own.lists_bytes;
  if (bytes > device.memory_left()) return false;
  const Buffer<std::byte> memory(device, bytes);
  for (const Box& piece : pieces) {
    Workspace workspace(device.stream(), &stager_, true, memory.span().address());
    compute(workspace, piece, to + offset_in(box, piece) * description().type.bytes);
  }
  return true;
}

KeyExtent find_extent(const JobContext& context, Array& integers) {
  const Array::Description& array = integers.description();
  const Range own = AxisLayout::of(array).own_rows(context.world);
  const int64_t usual = context.device.is_gpu() ? computed_cells_on_gpu
                                                : context.stream().threads() * computed_cells_per_thread;
  const int64_t at_once =
      integers.find_on_device({own}) != nullptr
          ? group::most_additions
          : std::clamp<int64_t>(context.device.memory_left() / 4 / array.type.bytes, 1, usual);
  group::Survey survey;
  {
    const Device::Unplanned unplanned(context.device, "a survey of the keys");
    const Buffer<group::Survey> found(context.device, 1);
    context.stream().zero(found.span().as<std::byte>());
    DeviceStager stager(context);
    DeviceWindow window(stager, integers);
    for (const Range rows : own.pieces(at_once))
      survey_keys(context.stream(), {window.show({rows}), array.key_format(), rows.size()},
                  group::Extent::all, found.span());
    survey = context.stream().download(found.span()).front();
  }
  KeyExtent all{~uint64_t{0}, 0, 0};
  for (const KeyExtent& each :
       context.world.all_gather(KeyExtent{~survey.keys.low, survey.keys.high, survey.missing_keys}))
    all = {std::min(all.lowest, each.lowest), std::max(all.highest, each.highest),
           all.missing + each.missing};
  return all;
}

}  // namespace rankwise
