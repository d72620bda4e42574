// A square array as a graph.
#include <fmt/format.h>

#include "src/io/graph_formats.hpp"

namespace rankwise::io {
namespace {

/// A matrix with `--undirected` or `--unweighted` applied. Cells without an edge are missing.
class AdjustedMatrix final : public ArrayReader {
 public:
  AdjustedMatrix(std::unique_ptr<ArrayReader> original, GraphOptions options)
      : original_(std::move(original)), options_(std::move(options)), description_(original_->description()) {
    if (description_.type.is_integer() || options_.unweighted) description_.type = type_of<int64_t>;
    if (options_.unweighted) description_.units.clear();
  }

  const Description& description() const override { return description_; }

  void read(int64_t row, int64_t column, const Block& to, int threads) override {
    apsp::WeightTypes::visit(original_->description().type, [&]<class Weight>(Weight) {
      const auto fetch = [&](int64_t top, int64_t left, int64_t height, int64_t width) {
        std::vector<Weight> values(height * width);
        const Bytes bytes = Span<Weight>(values.data(), std::ssize(values)).template as<std::byte>();
        original_->read(top, left, Block(bytes, type_of<Weight>, height, width), threads);
        return values;
      };
      const std::vector<Weight> forward = fetch(row, column, to.rows(), to.columns());
      const std::vector<Weight> backward =
          options_.undirected ? fetch(column, row, to.columns(), to.rows()) : std::vector<Weight>();
      TypeSet<int64_t, double>::visit(to.type(),
                                      [&]<class T>(T) { combine(forward, backward, to.as<T>(), threads); });
    });
  }

 private:
  template <class Weight, class T>
  void combine(const std::vector<Weight>& forward, const std::vector<Weight>& backward, Matrix<T> to,
               int threads) const {
    const auto is_edge = [&](Weight weight) { return apsp::is_edge(weight, options_.zero_edges); };
#pragma omp parallel for num_threads(threads)
    for (int64_t row = 0; row < to.rows(); ++row) {
      for (int64_t column = 0; column < to.columns(); ++column) {
        Weight weight = forward[row * to.columns() + column];
        if (!backward.empty()) {
          const Weight back = backward[column * to.rows() + row];
          if (is_edge(back) && (!is_edge(weight) || back < weight)) weight = back;
        }
        to.address()[row * to.columns() + column] = !is_edge(weight)      ? missing_value<T>()
                                                    : options_.unweighted ? T{1}
                                                                          : static_cast<T>(weight);
      }
    }
  }

  std::unique_ptr<ArrayReader> original_;
  GraphOptions options_;
  Description description_;
};

}  // namespace

Graph matrix_graph(std::unique_ptr<ArrayReader> matrix, const GraphOptions& options) {
  const std::string name = matrix->description().name;
  const std::vector<int64_t> shape = matrix->description().shape;
  if (shape.size() != 2 || shape[0] != shape[1]) {
    throw bad_input("{} has the shape {}, but the matrix of a graph is square", name,
                    shape.empty() ? "of a scalar" : fmt::format("{}", fmt::join(shape, " x ")));
  }
  if (shape[0] < 1 || shape[0] > Vertices::most) {
    throw bad_input("{}: a graph has from 1 to {} vertices, not {}", name, Vertices::most, shape[0]);
  }
  if (options.undirected || options.unweighted)
    matrix = std::make_unique<AdjustedMatrix>(std::move(matrix), options);
  std::string units = matrix->description().units;
  return {name, std::move(units), Vertices(Range{0, shape[0]}),
          WeightMatrix{std::move(matrix), options.zero_edges}};
}

}  // namespace rankwise::io
