#include "src/apsp/dijkstra.hpp"

#include <queue>

#include "kernels/apsp/sweeps.hpp"

namespace rankwise::apsp {
namespace {

template <class T>
void search_from(const EdgeLists& out, int32_t source, T* distances) {
  using Offer = std::pair<T, int32_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  std::fill_n(distances, out.vertices(), unreachable<T>);
  offers.emplace(distances[source] = 0, source);
  while (!offers.empty()) {
    const auto [so_far, from] = offers.top();
    offers.pop();
    if (so_far > distances[from]) continue;
    for (int64_t edge = out.starts[from]; edge < out.starts[from + 1]; ++edge) {
      const T offer = so_far + static_cast<T>(out.weights[edge]);
      if (offer < distances[out.targets[edge]])
        offers.emplace(distances[out.targets[edge]] = offer, out.targets[edge]);
    }
  }
}

}  // namespace

void search_rows(const EdgeLists& out, std::span<const int32_t> sources, const Block& rows, int threads) {
  SparseTypes::visit(rows.type(), [&]<class T>(T) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t row = 0; row < std::ssize(sources); ++row)
      search_from(out, sources[row], rows.as<T>().slice({row, row + 1}).address());
  });
}

}  // namespace rankwise::apsp
