#include "kernels/primitives/prefix_sums.hpp"

#include <random>

#include "kernels/runtime/buffer.hpp"
#include "tests/support/machines.hpp"

namespace rankwise {
namespace {

using testing::MachineTest;

class PrefixSums : public MachineTest {
 protected:
  template <class T>
  static void check(int64_t rows, int64_t columns) {
    std::mt19937_64 random(rows);
    std::vector<T> cells(rows * columns);
    for (T& cell : cells) cell = static_cast<T>(random());
    const Buffer<T> summed(context().device, cells);
    sum_rows_above<T>(context().device, {summed.span().address(), rows, columns});

    std::vector<T> sums(columns);
    for (int64_t cell = 0; cell < rows * columns; ++cell)
      sums[cell % columns] += std::exchange(cells[cell], sums[cell % columns]);
    EXPECT_TRUE(context().stream().download(summed.span()) == cells) << rows << " by " << columns;
  }
};

TEST_P(PrefixSums, AreThoseOfAPlainLoop) {
  for (const int64_t columns : {1, 3, 4, 17, 33}) {
    for (const int64_t rows : {1, 2, 128, 257, 513, 4096, 8193, 16'385, 40'001}) {
      check<uint32_t>(rows, columns);
      check<uint64_t>(rows, columns);
    }
  }
  check<uint32_t>(1'100'003, 3);
}

INSTANTIATE_TEST_SUITE_P(, PrefixSums, testing::each_device(), testing::machine_name);

}  // namespace
}  // namespace rankwise
