// Fixtures that run a test on the CPU and, where there is one, on the GPU.
#pragma once

#include <gtest/gtest.h>

#include "src/core/base/context.hpp"

namespace rankwise::testing {

World& world();

/// The parameter is "cpu", "gpu_mpi" or "gpu_nccl". Suites named *OnRanks are also run under mpirun.
class MachineTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  static JobContext context();
};

inline auto each_device() { return ::testing::Values("cpu", "gpu_mpi"); }
inline auto each_transport() { return ::testing::Values("cpu", "gpu_mpi", "gpu_nccl"); }
inline std::string machine_name(const ::testing::TestParamInfo<std::string>& test) { return test.param; }

}  // namespace rankwise::testing
