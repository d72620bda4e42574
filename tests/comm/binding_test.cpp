#include "comm/binding.hpp"

#include <gtest/gtest.h>

#include "comm/partition.hpp"

namespace rankwise {
namespace {

using Bindings = std::vector<GpuBinding>;

constexpr GpuUuid a{'a'};
constexpr GpuUuid b{'b'};
constexpr GpuUuid c{'c'};
constexpr GpuUuid d{'d'};

TEST(Binding, RanksOfEachHostTakeDifferentGpus) {
  EXPECT_EQ(bind_gpus({{a, b}, {c, d}, {a, b}, {c, d}}), (Bindings{{0, 1}, {0, 1}, {1, 1}, {1, 1}}));
}

TEST(Binding, RankThatSeesOneGpuTakesIt) {
  EXPECT_EQ(bind_gpus({{a}, {b}, {c}}), (Bindings{{0, 1}, {0, 1}, {0, 1}}));
  EXPECT_EQ(bind_gpus({{a, b}, {a}}), (Bindings{{1, 1}, {0, 1}}));
}

TEST(Binding, SharingIsEvenAndNoticed) {
  EXPECT_EQ(bind_gpus({{a, b}, {a, b}, {a, b}}), (Bindings{{0, 2}, {1, 1}, {0, 2}}));
  EXPECT_EQ(bind_gpus({{a}, {}}), (Bindings{{0, 1}, {-1, 0}}));
}

TEST(Binding, CoresAreSharedOut) {
  const std::vector<int> all{0, 1, 2, 3, 4, 5};
  EXPECT_EQ(share_of_cores(all, {all}), 6);
  EXPECT_EQ(share_of_cores(all, {all, all, all}), 2);
  EXPECT_EQ(share_of_cores({0, 1}, {{0, 1}, {2, 3}}), 2);
  EXPECT_EQ(share_of_cores({0}, {{0}, {0}}), 1);
}

TEST(Partition, SharesCoverEveryItemOnceAndEvenly) {
  for (const int64_t count : {0, 1, 2, 63, 64, 65, 129, 1000}) {
    for (const int ranks : {1, 2, 3, 5, 100}) {
      for (const int64_t granule : {1, 64}) {
        const Partition partition(count, ranks, granule);
        int64_t next = 0;
        for (int rank = 0; rank < ranks; ++rank) {
          const Range share = partition.share(rank);
          ASSERT_EQ(share.begin, next);
          EXPECT_LE(share.size(), round_up(ceil_div(count, ranks), granule));
          EXPECT_TRUE(share.empty() || share.begin % granule == 0);
          for (; next < share.end; ++next) ASSERT_EQ(partition.owner(next), rank);
        }
        EXPECT_EQ(next, count);
      }
    }
  }
}

TEST(Partition, CountsPast32Bits) {
  const int64_t count = int64_t{3} << 40;
  EXPECT_EQ(Partition(count, 3).share(2), (Range{int64_t{2} << 40, count}));
  EXPECT_EQ(Partition(count, 3).owner(count - 1), 2);
}

}  // namespace
}  // namespace rankwise
