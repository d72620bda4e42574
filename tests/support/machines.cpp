#include "tests/support/machines.hpp"

#include <map>

#include "comm/mpi_process.hpp"
#include "kernels/runtime/gpu.hpp"
#include "src/cli/fatal.hpp"
#include "src/core/base/machine.hpp"

namespace rankwise::testing {
namespace {

/// Each is started once, since starting NCCL is slow.
std::map<std::string, Machine> machines;

}  // namespace

World& world() {
  static World instance(start_mpi(), cli::exit_after_timeout);
  return instance;
}

void MachineTest::SetUp() {
  if (GetParam() == "cpu") return;
  if (const VisibleGpus gpus = visible_gpus(); gpus.uuids.empty())
    GTEST_SKIP() << "no GPU: " << gpus.why_none;
}

JobContext MachineTest::context() {
  static const Logger silent;
  const MachineOptions options{GetParam() == "cpu" ? DeviceChoice::cpu : DeviceChoice::gpu,
                               GetParam() == "gpu_nccl" ? CommChoice::nccl : CommChoice::mpi, std::nullopt,
                               std::nullopt};
  return machines.try_emplace(GetParam(), world(), silent, options, 0).first->second.context();
}

}  // namespace rankwise::testing

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  rankwise::World& world = rankwise::testing::world();
  world.watchdog().set_timeout(120);
  const int status = RUN_ALL_TESTS();
  rankwise::testing::machines.clear();
  rankwise::finish_mpi(world);
  return status;
}
