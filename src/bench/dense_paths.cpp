#include "src/bench/dense_paths.hpp"

#include <array>
#include <numeric>

#include "src/core/base/edge_list.hpp"

namespace rankwise::apsp {
namespace {

constexpr int64_t checked_rows = 8;

/// With positive weights, the distances from a source are the only solution of Bellman's equations:
/// d(source) = 0, and elsewhere d(v) = the least d(u) + weight(u, v).
bool solve_bellman(const std::vector<std::array<double, checked_rows>>& distances,
                   const std::array<int64_t, checked_rows>& sources, UniformIntegers weights, int threads) {
  const int64_t vertices = std::ssize(distances);
  int64_t wrong = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : wrong)
  for (int64_t to = 0; to < vertices; ++to) {
    std::array<double, checked_rows> least{};
    for (int64_t row = 0; row < checked_rows; ++row) least[row] = to == sources[row] ? 0 : INFINITY;
    for (int64_t from = 0; from < vertices; ++from) {
      const double weight = weights(from * vertices + to);
      for (int64_t row = 0; row < checked_rows; ++row)
        least[row] = std::min(least[row], distances[from][row] + weight);
    }
    if (least != distances[to]) ++wrong;
  }
  return wrong == 0;
}

class DenseTrial final : public Trial {
 public:
  DenseTrial(Context& context, int64_t size, UniformIntegers weights)
      : library_(context),
        context_(machine_of(context)),
        weights_(weights),
        vertices_(size),
        input_(context_, type_of<int32_t>, size, size) {
    fill_uniform(context_.stream(), input_.block().as<int32_t>(), weights, 0);
  }

  void run() override {
    answer_ = {};
    answer_ = shortest_paths(library_, input_.view(), {.method = PathMethod::dense});
  }

  /// The rows of some sources.
  Figures sample() const override {
    Figures figures;
    if (answer_.sources.empty()) return figures;
    for (const int64_t source : sampled_sources()) {
      const Range cells = Range{0, vertices_}.shifted((source - answer_.sources.front()) * vertices_);
      std::ranges::copy(download<double>(context_, answer_.distances, cells), std::back_inserter(figures));
    }
    return figures;
  }

  bool accepts(const Figures& figures) const override {
    const int64_t vertices = vertices_;
    const std::vector<int64_t> held = context_.world.all_gather(std::ssize(answer_.sources));
    if (std::reduce(held.begin(), held.end()) != vertices) return false;
    if (answer_.sources.empty()) return true;
    if (std::ssize(figures) != checked_rows * vertices) return false;
    std::vector<std::array<double, checked_rows>> distances(vertices);
    for (int64_t cell = 0; cell < std::ssize(figures); ++cell)
      distances[cell % vertices][cell / vertices] = static_cast<double>(figures[cell]);
    return solve_bellman(distances, sampled_sources(), weights_, context_.stream().threads());
  }

 private:
  std::array<int64_t, checked_rows> sampled_sources() const {
    const Range own{answer_.sources.front(), answer_.sources.back() + 1};
    std::array<int64_t, checked_rows> sources{};
    for (int64_t row = 0; row < checked_rows; ++row)
      sources[row] = own.begin + row * (own.size() - 1) / (checked_rows - 1);
    return sources;
  }

  Context& library_;
  JobContext context_;
  UniformIntegers weights_;
  int64_t vertices_;
  DeviceRows input_;
  PathResult answer_;
};

void write_weights(const JobContext& context, int64_t size, UniformIntegers weights, io::Output& output) {
  const io::LargeDataset dataset{"weights", {{"from", size}, {"to", size}}, type_of<int32_t>};
  io::Hdf5Writer writer = output.open_hdf5({{}, {dataset}});
  write_drawn(context, writer, dataset, [&](const Box& box, Block cells) {
    fill_uniform(context.stream(), cells.as<int32_t>(), weights, box[0].begin * size + box[1].begin);
  });
  writer.close();
}

Case dense_case(std::string name, int64_t vertices, int32_t heaviest) {
  return {std::move(name),
          fmt::format("a complete graph of {} vertices, weights 1 to {}", vertices, heaviest),
          vertices,
          most_vertices,
          [](int64_t size) { return std::pow(static_cast<double>(size), 3) / 3e10; },
          [](int64_t size) { return std::pow(static_cast<double>(size), 2) * sizeof(int32_t); },
          [](Context& context, CaseSettings settings) {
            BlankSource no_edges(type_of<int64_t>, {0});
            shortest_paths(context, {settings.size, no_edges, no_edges, {}, {"the generated graph"}},
                           {.method = PathMethod::dense});
          },
          [=](Context& context, CaseSettings settings) {
            return std::make_unique<DenseTrial>(context, settings.size,
                                                UniformIntegers{settings.seed, 1, heaviest});
          },
          [=](const JobContext& context, CaseSettings settings, io::Output& output) {
            write_weights(context, settings.size, {settings.seed, 1, heaviest}, output);
          }};
}

}  // namespace

std::vector<Case> dense_cases() {
  return {dense_case("apsp-1k", 1000, 1'000'000'000), dense_case("apsp-4k", 4000, 1'000'000'000),
          dense_case("apsp-32k", 32768, 1'000'000'000), dense_case("apsp-32k-small", 32768, 1000)};
}

}  // namespace rankwise::apsp
