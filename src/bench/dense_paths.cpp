#include "src/bench/dense_paths.hpp"

#include <numeric>

#include <array>

#include "kernels/primitives/random.hpp"
#include "src/apsp/answers.hpp"
#include "src/apsp/dense.hpp"
#include "src/apsp/floyd_warshall.hpp"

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
  DenseTrial(const JobContext& context, int64_t size, UniformIntegers weights)
      : context_(context), weights_(weights), vertices_(Range{0, size}) {
    // The input takes as much as 32-bit distances do, so their plan says whether it fits.
    const Range rows = plan_dense(context, size, type_of<uint32_t>).rows_of(context.world.rank());
    input_ = BlockBuffer(context.device, type_of<int32_t>, rows.size(), size);
    fill_uniform(context.stream(), input_.block().as<int32_t>(), weights, rows.begin * size);
    source_ = weights_on_device({input_.block(), rows.begin, false});
  }

  void run() override {
    answer_.reset();
    const Problem problem{"the generated graph", vertices_, *source_};
    answer_ = solve_dense(context_, problem, survey_graph(context_, problem, std::nullopt));
  }

  /// The rows of some sources.
  Figures sample() const override {
    Figures figures;
    if (answer_->own_sources.empty()) return figures;
    const RowDecoder decoder(context_, answer_->step, type_of<double>, 1, vertices_.size());
    for (const int64_t source : sampled_sources()) {
      const double* lengths =
          decoder.decode(answer_->own_rows().of({source, source + 1})).as<const double>().address();
      figures.insert(figures.end(), lengths, lengths + vertices_.size());
    }
    return figures;
  }

  bool accepts(const Figures& figures) const override {
    const int64_t vertices = vertices_.size();
    const std::vector<int64_t> held = context_.world.all_gather(answer_->own_sources.size());
    if (std::reduce(held.begin(), held.end()) != vertices) return false;
    if (answer_->own_sources.empty()) return true;
    if (std::ssize(figures) != checked_rows * vertices) return false;
    std::vector<std::array<double, checked_rows>> distances(vertices);
    for (int64_t cell = 0; cell < std::ssize(figures); ++cell)
      distances[cell % vertices][cell / vertices] = static_cast<double>(figures[cell]);
    return solve_bellman(distances, sampled_sources(), weights_, context_.stream().threads());
  }

 private:
  std::array<int64_t, checked_rows> sampled_sources() const {
    const Range own = answer_->own_sources;
    std::array<int64_t, checked_rows> sources{};
    for (int64_t row = 0; row < checked_rows; ++row)
      sources[row] = own.begin + row * (own.size() - 1) / (checked_rows - 1);
    return sources;
  }

  JobContext context_;
  UniformIntegers weights_;
  Vertices vertices_;
  BlockBuffer input_;
  std::unique_ptr<WeightSource> source_;
  std::optional<Distances> answer_;
};

/// The rounds of Floyd-Warshall on one rank's rows. Their time does not depend on what the panels hold.
class DenseShare final : public Trial {
 public:
  DenseShare(const JobContext& context, CaseSettings settings, ElementType type)
      : context_(context),
        plan_(plan_dense(context, settings.size, type, {}, settings.share_of)),
        rows_(context.device, type, plan_.padded_rows_of(0).size(), plan_.columns()) {
    context.stream().zero(rows_.block().bytes());
  }

  void run() override { floyd_warshall(context_, plan_, rows_.block(), 0, {}); }
  Figures sample() const override { return {}; }
  bool accepts(const Figures& /*figures*/) const override { return false; }

 private:
  JobContext context_;
  DensePlan plan_;
  BlockBuffer rows_;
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
          Vertices::most,
          dense_core_seconds,
          [](int64_t size) { return std::pow(static_cast<double>(size), 2) * sizeof(int32_t); },
          [](const JobContext& context, int64_t size) {
            return describe(context, plan_dense(context, size, DistanceTypes::members.front()));
          },
          [=](const JobContext& context, CaseSettings settings) -> std::unique_ptr<Trial> {
            if (settings.share_of > 1)
              return std::make_unique<DenseShare>(context, settings,
                                                  first_distance_type({{}, 0, heaviest, heaviest}));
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
