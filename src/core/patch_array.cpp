#include "src/core/patch_array.hpp"

namespace rankwise {

std::unique_ptr<PatchArray> PatchArray::allocate(Stream& stream, Description description,
                                                 const std::vector<Box>& boxes, Location location) {
  std::vector<Patch> patches;
  std::vector<Allocation> memory;
  for (const Box& box : boxes) {
    memory.push_back(allocate_owned(stream, volume(box) * description.type.bytes, location));
    patches.push_back({memory.back().get(), box, description.type.bytes, location});
  }
  return std::make_unique<PatchArray>(stream, std::move(description), std::move(patches), std::move(memory));
}

bool PatchArray::holds(const Box& box) const {
  int64_t cells = 0;
  for (const Patch& patch : patches_) cells += volume(overlap(patch.box, box));
  return cells == volume(box);
}

void PatchArray::copy_to(const Patch& to) const {
  if (!holds(to.box)) throw Fault("internal error: a rank has read cells that lie on another");
  for (const Patch& patch : patches_) copy_overlap(stream_, to, patch);
}

void PatchArray::read(const Box& box, std::byte* to, int /*threads*/) {
  copy_to({to, box, description().type.bytes, Location::host});
}

bool PatchArray::copy_on_device(const Box& box, std::byte* to) {
  if (patches_.empty() || patches_.front().location != Location::gpu) return false;
  copy_to({to, box, description().type.bytes, Location::gpu});
  return true;
}

std::byte* PatchArray::find_on_device(const Box& box) {
  // GPU kernels load several elements at once.
  const uintptr_t alignment = stream_.on_gpu() ? 256 : 1;
  for (const Patch& patch : patches_) {
    std::byte* const address = patch.location == location_of(stream_) ? patch.find_dense(box) : nullptr;
    if (address != nullptr && reinterpret_cast<uintptr_t>(address) % alignment == 0) return address;
  }
  return nullptr;
}

}  // namespace rankwise
