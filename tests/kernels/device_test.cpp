#include "kernels/runtime/buffer.hpp"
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

TEST(Device, RefusesOnlyWhileWorkIsUnplanned) {
  Device device(make_cpu_stream(1), 100);
  {
    const Device::Unplanned unplanned(device, "the table");
    EXPECT_THROW(Buffer<int64_t>(device, 13), Refusal);
  }
  EXPECT_THROW(Buffer<int64_t>(device, 13), Fault);
}

}  // namespace
}  // namespace rankwise::testing
