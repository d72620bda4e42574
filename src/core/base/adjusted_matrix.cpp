#include "src/core/base/adjusted_matrix.hpp"

#include "kernels/apsp/weights.hpp"

namespace rankwise {
namespace {

Array::Description adjusted(Array::Description description, EdgeRules rules) {
  if (description.type.is_integer() || rules.unweighted) description.type = type_of<int64_t>;
  if (rules.unweighted) description.units.clear();
  return description;
}

class AdjustedMatrix final : public Array {
 public:
  AdjustedMatrix(ArrayPointer original, EdgeRules rules)
      : Array(adjusted(original->description(), rules)), original_(std::move(original)), rules_(rules) {}

  void read(const Box& box, std::byte* to, int threads) override {
    apsp::WeightTypes::visit(original_->description().type, [&]<class Weight>(Weight) {
      const auto read_if = [&](bool is_wanted, const Box& cells) {
        return is_wanted ? read_values<Weight>(*original_, cells, threads) : std::vector<Weight>();
      };
      const std::vector<Weight> forward = read_if(rules_.undirected || !rules_.reverse, box);
      const std::vector<Weight> backward = read_if(rules_.undirected || rules_.reverse, {box[1], box[0]});
      TypeSet<int64_t, double>::visit(description().type, [&]<class T>(T) {
        combine(forward, backward, Matrix<T>(reinterpret_cast<T*>(to), box[0].size(), box[1].size()),
                threads);
      });
    });
  }

 private:
  template <class Weight, class T>
  void combine(const std::vector<Weight>& forward, const std::vector<Weight>& backward, Matrix<T> to,
               int threads) const {
    const auto is_edge = [&](Weight weight) { return apsp::is_edge(weight, rules_.zero_edges); };
#pragma omp parallel for num_threads(threads)
    for (int64_t row = 0; row < to.rows(); ++row) {
      for (int64_t column = 0; column < to.columns(); ++column) {
        Weight weight =
            forward.empty() ? backward[column * to.rows() + row] : forward[row * to.columns() + column];
        if (!backward.empty()) {
          const Weight back = backward[column * to.rows() + row];
          if (is_edge(back) && (!is_edge(weight) || back < weight)) weight = back;
        }
        to.address()[row * to.columns() + column] = !is_edge(weight)    ? missing_value<T>()
                                                    : rules_.unweighted ? T{1}
                                                                        : static_cast<T>(weight);
      }
    }
  }

  ArrayPointer original_;
  EdgeRules rules_;
};

}  // namespace

ArrayPointer adjusted_matrix(ArrayPointer matrix, EdgeRules rules) {
  if (!rules.undirected && !rules.unweighted && !rules.reverse) return matrix;
  return std::make_unique<AdjustedMatrix>(std::move(matrix), rules);
}

}  // namespace rankwise
