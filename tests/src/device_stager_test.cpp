#include "src/core/device_stager.hpp"

#include <numeric>

#include "kernels/runtime/buffer.hpp"
#include "tests/support/machines.hpp"

namespace rankwise::testing {
namespace {

/// Each cell holds its position. It notes the largest read, and how many chunks all reads have touched.
class ChunkedPositions final : public Array {
 public:
  ChunkedPositions(const Shape& shape, const Shape& chunk)
      : Array({.label = "x", .name = "x", .shape = shape, .type = type_of<int32_t>, .chunk_shape = chunk}) {}

  void read(const Box& box, std::byte* to, int /*threads*/) override {
    largest_read = std::max(largest_read, volume(box));
    chunks_read += volume(tiles_touching(box, description().chunk_shape));
    auto* cell = reinterpret_cast<int32_t*>(to);
    for (const Box& one : split(box, 1))
      *cell++ = static_cast<int32_t>(offset_in(whole(description().shape), one));
  }

  int64_t largest_read = 0;
  int64_t chunks_read = 0;
};

class HostBuffers : public MachineTest {};

TEST_P(HostBuffers, LongChunksArriveWithinTheBound) {
  const Shape chunk{40, 4, 4};
  const Box box{{3, 40}, {2, 13}, {1, 22}};
  for (const int64_t cells : {100, 700, 2500, 100'000}) {
    JobContext bounded = context();
    bounded.host_buffer_bytes = cells * int64_t{sizeof(int32_t)};
    ChunkedPositions array({40, 13, 22}, chunk);
    const Buffer<int32_t> loaded(bounded.device, volume(box));
    DeviceStager stager(bounded);
    stager.load(array, box, loaded.span().as<std::byte>().address());
    if (bounded.device.is_gpu()) {
      EXPECT_LE(array.largest_read, cells);
    }
    if (cells >= volume(chunk)) {
      EXPECT_EQ(array.chunks_read, volume(tiles_touching(box, chunk)));
    }
    EXPECT_EQ(bounded.stream().download(loaded.span()), read_values<int32_t>(array, box, 1)) << cells;
  }
}

INSTANTIATE_TEST_SUITE_P(, HostBuffers, each_device(), machine_name);

}  // namespace
}  // namespace rankwise::testing
