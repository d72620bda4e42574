// Carries boxes of any size between files and device memory.
#pragma once

#include <array>
#include <functional>

#include "src/core/array.hpp"
#include "src/core/context.hpp"

namespace rankwise {

/// On a GPU a box goes in pieces through two pinned buffers, so that the file works on one piece while the
/// GPU copies the other and runs the kernels queued behind it. On the CPU nothing is copied.
class DeviceStager {
 public:
  explicit DeviceStager(const Context& context) : context_(context) {}

  /// The last copy is left queued on the stream.
  void load(Array& array, const Box& box, std::byte* to);

  /// Calls `write(part, values)` with host memory for the parts of `box`.
  void store(const std::byte* from, const Box& box, int64_t element_bytes,
             const std::function<void(const Box&, const std::byte*)>& write);

 private:
  struct Pinned {
    Allocation memory;
    int64_t bytes = 0;
  };

  /// For chunks so long that a piece which is contiguous on the device would cut them all.
  void load_by_chunks(Array& array, const Box& box, std::byte* to);
  /// The buffer that the latest copy does not use.
  std::byte* next_buffer(int64_t bytes);
  /// Starts when all that is queued has finished.
  void start_copy(std::byte* to, const std::byte* from, int64_t bytes);

  Context context_;
  std::array<Pinned, 2> buffers_;
  size_t turn_ = 0;
};

}  // namespace rankwise
