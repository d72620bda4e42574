// Percentiles of a simulation's field at each step, without gathering it or taking out its ghost cells.
#include <mpi.h>

#include <cstdio>
#include <rankwise/percentile.hpp>
#include <vector>

namespace {

constexpr int64_t planes = 101;
constexpr int64_t side = 50;
constexpr int64_t padded = side + 2;

bool simulate(MPI_Comm communicator) {
  rankwise::Context context(communicator);

  // Each rank has some planes, with a ghost cell at both ends of each axis.
  const int64_t first = planes * context.rank() / context.size();
  const int64_t own = planes * (context.rank() + 1) / context.size() - first;
  std::vector<float> heat((own + 2) * padded * padded, -999);
  const auto at = [&](int64_t z, int64_t y, int64_t x) {
    return &heat[((z + 1) * padded + y + 1) * padded + x + 1];
  };

  rankwise::View inside(at(0, 0, 0), {own, side, side});
  inside.strides = {padded * padded, padded, 1};
  inside.row_axes = 3;  // Every cell is a row.

  bool is_right = true;
  for (int step = 1; step <= 3; ++step) {
    for (int64_t z = 0; z < own; ++z) {
      for (int64_t y = 0; y < side; ++y)
        std::fill_n(at(z, y, 0), side, static_cast<float>(step * (first + z)));
    }
    const auto spread = rankwise::percentiles(context, inside, {.percents = {5, 50, 95}});
    const std::vector<double> found = spread.percentiles.to_vector<double>();
    if (context.rank() == 0) std::printf("step %d: %g, %g, %g\n", step, found[0], found[1], found[2]);
    is_right = is_right && found == std::vector{5.0 * step, 50.0 * step, 95.0 * step};
  }
  return is_right;
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  const bool is_right = simulate(MPI_COMM_WORLD);
  MPI_Finalize();
  return is_right ? 0 : 1;
}
