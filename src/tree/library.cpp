// rankwise/tree.hpp.
#include "rankwise/tree.hpp"

#include <unordered_map>

#include "kernels/primitives/missing.hpp"
#include "src/core/library/input_array.hpp"
#include "src/core/library/result_array.hpp"
#include "src/core/widening.hpp"
#include "src/tree/predict.hpp"
#include "src/tree/train.hpp"

namespace rankwise {
namespace {

struct EncodedLabels {
  std::vector<int64_t> classes;
  std::vector<uint32_t> of_rows;
};

/// Collective. Every rank gets those of all rows.
EncodedLabels encode_labels(const JobContext& context, InputArray labels) {
  const Array::Description given = labels.description();
  if (!given.type.is_integer())
    throw bad_input("labels: they are {}, and classes are integers", given.type.name());
  const Box all{{0, labels.rows()}};
  labels.gather(context, {all});
  const auto values = read_values<int64_t>(*widened(std::move(labels.array), type_of<int64_t>), all,
                                           context.stream().threads());

  std::unordered_map<int64_t, uint32_t> codes;
  for (const int64_t& label : values) {
    if (given.marker && is_missing(label))
      throw bad_input("labels, row {}: it is missing", &label - values.data());
    codes.try_emplace(label);
  }
  EncodedLabels encoded{{}, std::vector<uint32_t>(values.size())};
  for (const auto& entry : codes) encoded.classes.push_back(entry.first);
  std::ranges::sort(encoded.classes);
  for (uint32_t code = 0; code < encoded.classes.size(); ++code) codes[encoded.classes[code]] = code;
  std::ranges::transform(values, encoded.of_rows.begin(), [&](int64_t label) { return codes[label]; });
  return encoded;
}

std::vector<uint8_t> flag_categories(const std::vector<int64_t>& categorical, int64_t columns) {
  std::vector<uint8_t> flags(columns);
  for (const int64_t column : categorical) {
    if (column < 0 || column >= columns)
      throw wrong_usage("the columns are 0-{}, and {} is none", columns - 1, column) |
          Remedy{"categorical", "correct {}"};
    flags[column] = 1;
  }
  return flags;
}

}  // namespace

struct TreeModel::State : tree::TrainedTree {
  std::vector<int64_t> classes;
};

TreeModel train_tree(Context& context, const Input& rows, const Input& labels, const TreeOptions& options) {
  Session& session = *Session::of(context);
  const std::string request = fmt::format(
      "train_tree, algorithm {}, criterion {}, max_depth {}, min_samples {} and {}, categorical [{}]",
      static_cast<int>(options.algorithm), options.criterion ? static_cast<int>(*options.criterion) : -1,
      options.max_depth.value_or(-1), options.min_samples_split, options.min_samples_leaf,
      fmt::join(options.categorical, " "));
  return TreeModel(session.call(request, [&](const JobContext& job) {
    const tree::Rules rules = tree::rules_of(options);
    InputArray points = InputArray::of_points(session, rows, "rows");
    points.require_rows();
    InputArray given_labels = InputArray::of_rows(session, labels, "labels");
    given_labels.require_one_for_each_row_of(points);
    tree::Problem problem = tree::state_problem(
        rules, points.description(), flag_categories(options.categorical, points.description().shape[1]));
    points.gather(job, {{{0, problem.rows}, problem.own_columns(job.world)}});
    points.array = as_coordinates(std::move(points.array));
    problem.type = points.description().type;
    problem.require_memory(job.world.size(), job.device.memory_limit());

    const EncodedLabels encoded = encode_labels(job, std::move(given_labels));
    problem.classes = std::ssize(encoded.classes);
    auto state = std::make_shared<TreeModel::State>();
    state->algorithm = rules.algorithm;
    state->criterion = rules.criterion;
    state->are_categories = problem.are_categories;
    state->classes = encoded.classes;
    state->tree = tree::train(job, problem, *points.array, encoded.of_rows);
    return state;
  }));
}

const std::vector<int64_t>& TreeModel::classes() const { return state_->classes; }

int64_t TreeModel::nodes() const { return state_->tree.size(); }

int64_t TreeModel::leaves() const { return state_->tree.leaves(); }

int64_t TreeModel::depth() const { return std::ssize(state_->tree.levels()) - 1; }

PredictResult TreeModel::predict(Context& context, const Input& rows, const PredictOptions& options) const {
  Session& session = *Session::of(context);
  return session.call(
      fmt::format("predict, probabilities {}", options.probabilities), [&](const JobContext& job) {
        InputArray points = InputArray::of_points(session, rows, "rows");
        if (const int64_t width = points.description().shape[1]; width != state_->columns())
          throw bad_input("the rows have {}, and the tree was trained on {}", counted(width, "column"),
                          state_->columns());
        points.array = as_coordinates(std::move(points.array));

        const tree::Tree& tree = state_->tree;
        const Range all_classes{0, tree.classes};
        ResultArray labels(job, type_of<int64_t>, {points.own_rows}, points.location);
        ResultArray shares(job, type_of<double>,
                           {options.probabilities ? points.own_rows : Range(), all_classes}, points.location);
        std::vector<int64_t> of_nodes(tree.size(), -1);
        const auto take = [&](Range some, std::vector<int64_t> ends) {
          constexpr int64_t shares_at_once = 1 << 20;
          for (const Range part :
               (options.probabilities ? some : Range()).pieces(ceil_div(shares_at_once, tree.classes))) {
            std::vector<double> values(part.size() * tree.classes);
            for (int64_t row = part.begin; row < part.end; ++row)
              tree.write_shares(ends[row - some.begin], &values[(row - part.begin) * tree.classes]);
            shares.write({part, all_classes}, values.data(), Location::host);
          }
          for (int64_t& end : ends) {
            if (of_nodes[end] < 0) of_nodes[end] = tree.majority(end);
            end = state_->classes[of_nodes[end]];
          }
          labels.write({some}, ends.data(), Location::host);
        };
        if (points.rows() > 0) tree::Predictor(job, *state_, *points.array).run(take);
        return PredictResult{labels.own(), options.probabilities ? shares.own() : Tensor()};
      });
}

}  // namespace rankwise
