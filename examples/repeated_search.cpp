// One index serves many searches. With a GPU, the queries and the answers stay on it, on the program's own
// stream.
#include <mpi.h>

#include <cstdio>
#include <rankwise/neighbors.hpp>
#include <stdexcept>
#include <vector>

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

/// Memory for a batch of queries, on a GPU if there is one.
class QueryBuffer {
 public:
  QueryBuffer(const QueryBuffer&) = delete;
  QueryBuffer& operator=(const QueryBuffer&) = delete;

  CUstream_st* stream = nullptr;

#ifdef WITH_CUDA
  QueryBuffer(int rank_on_host, size_t floats) {
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return;
    check(cudaSetDevice(rank_on_host % gpus));
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&on_gpu_, floats * sizeof(float)));
  }

  ~QueryBuffer() {
    if (on_gpu_ == nullptr) return;
    cudaFree(on_gpu_);
    cudaStreamDestroy(stream);
  }

  rankwise::View queue(const std::vector<float>& pairs) const {
    if (on_gpu_ == nullptr) return {pairs.data(), {std::ssize(pairs) / 2, 2}};
    check(
        cudaMemcpyAsync(on_gpu_, pairs.data(), pairs.size() * sizeof(float), cudaMemcpyHostToDevice, stream));
    return {static_cast<float*>(on_gpu_), {std::ssize(pairs) / 2, 2}, rankwise::Location::gpu};
  }

 private:
  static void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  }

  void* on_gpu_ = nullptr;
#else
  QueryBuffer(int /*rank_on_host*/, size_t /*floats*/) {}
  rankwise::View queue(const std::vector<float>& pairs) const {
    return {pairs.data(), {std::ssize(pairs) / 2, 2}};
  }
#endif
};

int rank_on_host() {
  MPI_Comm host = MPI_COMM_NULL;
  int rank = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &rank);
  MPI_Comm_free(&host);
  return rank;
}

bool search_a_grid() {
  constexpr int64_t side = 300;
  constexpr int64_t batch = 100;
  const QueryBuffer buffer(rank_on_host(), 2 * batch);
  rankwise::Context context(MPI_COMM_WORLD, {.stream = buffer.stream});

  // Point y * side + x is at (x, y). Each rank brings some lines of the grid.
  std::vector<float> points;
  for (int64_t y = side * context.rank() / context.size(); y < side * (context.rank() + 1) / context.size();
       ++y) {
    for (int64_t x = 0; x < side; ++x)
      points.insert(points.end(), {static_cast<float>(x), static_cast<float>(y)});
  }
  const rankwise::NeighborIndex index(context, rankwise::View(points.data(), {std::ssize(points) / 2, 2}));

  int64_t right = 0;
  for (int64_t round = 0; round < 10; ++round) {
    const int64_t y = (10 * round + context.rank()) % side;
    std::vector<float> queries;
    for (int64_t x = 0; x < batch; ++x)
      queries.insert(queries.end(), {static_cast<float>(x) + 0.25F, static_cast<float>(y)});

    // The search follows the copy on the stream, so there is no need to wait for it.
    const rankwise::NeighborResult near = index.search(buffer.queue(queries), {.k = 2});

    const std::vector<int64_t> rows = near.neighbors.to_vector<int64_t>();
    for (int64_t x = 0; x < batch; ++x)
      right += rows[2 * x] == y * side + x && rows[2 * x + 1] == y * side + x + 1;
  }
  if (context.rank() == 0) {
    std::printf("%ld of %ld queries found their two nearest points, on the %s\n", right, 10 * batch,
                context.location() == rankwise::Location::gpu ? "GPU" : "CPU");
  }
  return right == 10 * batch;
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  const bool is_right = search_a_grid();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
