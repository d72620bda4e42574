#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "src/cli/console.hpp"
#include "src/core/base/host.hpp"

namespace rankwise {
namespace {

namespace fs = std::filesystem;

class HostLimitsTest : public ::testing::Test {
 protected:
  void SetUp() override { put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 1000 kB\n"); }
  void TearDown() override { fs::remove_all(root); }

  void put(const fs::path& path, const std::string& text) const {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }

  fs::path root = fs::path(::testing::TempDir()) / ("rankwise-host-" + std::to_string(getpid()));
};

TEST_F(HostLimitsTest, WithoutCgroups) {
  EXPECT_EQ(host_limits(root).free_bytes, 1'024'000);
  EXPECT_FALSE(host_limits(root).cores);
}

TEST_F(HostLimitsTest, LimitOfAnEnclosingCgroupCounts) {
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000\n");
  put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(host_limits(root).free_bytes, 4000);
  EXPECT_EQ(host_limits(root).cores, 2.5);
}

TEST_F(HostLimitsTest, FirstVersionOfCgroups) {
  put("proc/self/cgroup", "4:memory:/job\n3:cpuset:/job\n");
  put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
  put("sys/fs/cgroup/memory/job/memory.stat", "cache 9\ntotal_rss 500\n");
  EXPECT_EQ(host_limits(root).free_bytes, 6500);
}

TEST(Progress, LogGetsPlainLinesOnceWorkIsLong) {
  ::testing::internal::CaptureStderr();
  Progress progress(cli::console_logger(), "work");
  Progress quiet(cli::console_logger().quietly(), "quiet");
  std::this_thread::sleep_for(std::chrono::seconds(1));
  progress.update(1, 4);
  quiet.update(1, 4);
  const std::string log = ::testing::internal::GetCapturedStderr();
  EXPECT_TRUE(log.starts_with("rankwise: work: 25%, about ") && log.ends_with(" left\n")) << log;
  EXPECT_EQ(log.find("quiet"), std::string::npos);
  EXPECT_EQ(cli::readable_seconds(185), "3 min 05 s");
  EXPECT_EQ(cli::readable_seconds(7800), "2 h 10 min");
}

}  // namespace
}  // namespace rankwise
