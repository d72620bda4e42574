// An array that is computed from others, wherever it is wanted: on a GPU, or in host memory.
#pragma once

#include "src/core/device_stager.hpp"

namespace rankwise {

class ComputedArray : public Array {
 public:
  void read(const Box& box, std::byte* to, int threads) final;
  /// False on a CPU, and where the GPU's memory has no room for the operands.
  bool copy_on_device(const Box& box, std::byte* to) final;

 protected:
  /// Memory of the device that computes. It lasts for one `compute`.
  class Workspace {
   public:
    /// `stager` is null on the host, which then cannot read in place what lies on a GPU.
    Workspace(Stream& stream, DeviceStager* stager, bool is_beside_gpu, std::byte* memory)
        : stream_(stream), stager_(stager), is_beside_gpu_(is_beside_gpu), next_(memory) {}

    Stream& stream() const { return stream_; }
    template <class T>
    Span<T> take(int64_t count) {
      std::byte* const taken = std::exchange(next_, next_ + round_up(count * int64_t{sizeof(T)}, alignment));
      return {reinterpret_cast<T*>(taken), count};
    }
    const std::byte* load(Array& operand, const Box& box);
    Span<const uint64_t> load(const std::vector<uint64_t>& list);
    /// An element for each cell of `box`. The operand has the shape [rows], or all axes, of which some may
    /// have just one index. Unless that is the result's shape, it takes two allocations.
    const std::byte* spread(Array& operand, const Box& box, int64_t row_axis);

   private:
    Stream& stream_;
    DeviceStager* stager_;
    bool is_beside_gpu_;
    std::byte* next_;
  };

  /// What `compute` takes of its workspace.
  struct Needs {
    int64_t bytes_per_cell = 0;
    int64_t lists_bytes = 0;
    int64_t allocations = 0;
  };

  ComputedArray(const JobContext& context, Description description)
      : Array(std::move(description)), stager_(context) {}

  virtual Needs needs() const = 0;
  /// `to` is memory of the workspace's device.
  virtual void compute(Workspace& workspace, const Box& box, std::byte* to) = 0;

 private:
  static constexpr int64_t alignment = 256;

  /// Of about `cells`, but without cutting chunks.
  std::vector<Box> pieces_of(const Box& box, int64_t cells) const;
  int64_t workspace_bytes(const std::vector<Box>& pieces) const;

  DeviceStager stager_;
  std::vector<std::byte> host_memory_;
};

/// Of an array of one axis.
struct KeyExtent {
  uint64_t lowest = 1;  ///< An order key, which is above `highest` if all are missing.
  uint64_t highest = 0;
  int64_t missing = 0;
};

/// Collective.
KeyExtent find_extent(const JobContext& context, Array& integers);

}  // namespace rankwise
