// Sorts columns that no rank holds: a source computes them, and a sink checks what comes out.
#include <mpi.h>

#include <cstdio>
#include <rankwise/rankwise.hpp>

namespace {

constexpr int64_t rows = 100'000;
constexpr int64_t columns = 160;

/// Each column has the numbers from 0 to `rows` - 1, in an order of its own.
struct Shuffled : rankwise::Source {
  Layout layout() const override { return {rankwise::type_of<int32_t>, {rows, columns}}; }

  void read(rankwise::Indices start, rankwise::Indices count, void* to) override {
    auto* next = static_cast<int32_t*>(to);
    for (int64_t row = start[0]; row < start[0] + count[0]; ++row) {
      for (int64_t column = start[1]; column < start[1] + count[1]; ++column)
        *next++ = static_cast<int32_t>((7919 * row + column) % rows);
    }
  }
};

struct OrderCheck : rankwise::Sink {
  int64_t in_place = 0;

  void write(const std::string& /*dataset*/, rankwise::Indices start, rankwise::Indices count,
             const void* values) override {
    for (int64_t cell = 0; cell < count[0] * count[1]; ++cell)
      in_place += static_cast<const int32_t*>(values)[cell] == start[0] + cell / count[1] ? 1 : 0;
  }
};

bool run() {
  rankwise::Context context(MPI_COMM_WORLD, {.memory = 8 << 20});
  Shuffled source;
  OrderCheck sink;
  rankwise::sort(context, source, {}, &sink);

  int64_t in_place = 0;
  if (MPI_Allreduce(&sink.in_place, &in_place, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD) != MPI_SUCCESS)
    return false;
  if (context.rank() == 0) std::printf("%ld of %ld values came in their places\n", in_place, rows * columns);
  return in_place == rows * columns;
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  const bool is_right = run();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
