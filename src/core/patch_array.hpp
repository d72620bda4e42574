// An array of which a rank has some parts in memory.
#pragma once

#include "src/core/base/array.hpp"
#include "src/core/base/context.hpp"
#include "src/core/patch.hpp"

namespace rankwise {

/// Only cells of its patches may be read.
class PatchArray final : public Array {
 public:
  /// `memory` is kept for as long as the patches are.
  PatchArray(Stream& stream, Description description, std::vector<Patch> patches,
             std::vector<Allocation> memory = {})
      : Array(std::move(description)),
        stream_(stream),
        patches_(std::move(patches)),
        memory_(std::move(memory)) {}

  /// With `boxes` as dense patches, which are left to be filled in.
  static std::unique_ptr<PatchArray> allocate(Stream& stream, Description description,
                                              const std::vector<Box>& boxes, Location location);

  const std::vector<Patch>& patches() const { return patches_; }
  bool holds(const Box& box) const;
  /// The same patches, with the memory that this has kept.
  std::unique_ptr<PatchArray> described_as(Description description) && {
    return std::make_unique<PatchArray>(stream_, std::move(description), std::move(patches_),
                                        std::move(memory_));
  }

  void read(const Box& box, std::byte* to, int threads) override;
  bool copy_on_device(const Box& box, std::byte* to) override;
  std::byte* find_on_device(const Box& box) override;

 private:
  void copy_to(const Patch& to) const;

  Stream& stream_;
  std::vector<Patch> patches_;
  std::vector<Allocation> memory_;
};

}  // namespace rankwise
