#include "kernels/runtime/buffer.hpp"
#include "kernels/runtime/gpu.hpp"
#include "tests/support/machines.hpp"

namespace rankwise::testing {
namespace {

TEST(Device, CountsBuffersAgainstItsLimit) {
  Device device(make_cpu_stream(1), 100);
  {
    const Buffer<int64_t> held(device, 10);
    EXPECT_THROW(Buffer<int64_t>(device, 3), Fault);
  }
  EXPECT_EQ(device.memory_left(), 100);
  EXPECT_EQ(device.peak_bytes(), 80);
}

class DeviceLifetime : public MachineTest {};

TEST_P(DeviceLifetime, BufferOutlivesItsDevice) {
  const std::vector<int64_t> values{3, 1, 4};
  Buffer<int64_t> kept;
  {
    Device device(GetParam() == "cpu" ? make_cpu_stream(1) : open_gpu(0, 1).stream, 100);
    kept = {device, values};
  }
  EXPECT_EQ(context().stream().download(kept.span()), values);
}

INSTANTIATE_TEST_SUITE_P(, DeviceLifetime, each_device(), machine_name);

}  // namespace
}  // namespace rankwise::testing
