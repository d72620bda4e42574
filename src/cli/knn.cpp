#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/kept_lists.hpp"
#include "src/cli/knn_output.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/checkpoints/fingerprint.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {
namespace {

constexpr std::initializer_list<std::pair<const char*, DistanceMetric>> metric_names{
    {"euclidean", DistanceMetric::euclidean}, {"sqeuclidean", DistanceMetric::sqeuclidean},
    {"manhattan", DistanceMetric::manhattan}, {"chebyshev", DistanceMetric::chebyshev},
    {"cosine", DistanceMetric::cosine},       {"dot", DistanceMetric::dot},
    {"haversine", DistanceMetric::haversine}, {"l2", DistanceMetric::euclidean},
    {"l1", DistanceMetric::manhattan}};

/// What the options ask for, apart from the inputs.
struct Question {
  std::vector<int64_t> ks;  ///< In ascending order, and none with a radius.
  std::optional<double> radius;
  std::optional<DistanceMetric> metric;
  NeighborWeights weights = NeighborWeights::uniform;
  std::string label_option;

  static Question read(const Arguments& arguments) {
    Question question;
    const std::string extent = arguments.one_of({"k", "radius"});
    if (extent.empty())
      throw wrong_usage("knn needs -k with the number of neighbours, such as -k 10, or --radius");
    if (extent == "radius") {
      question.radius = io::parse_real(arguments.text("radius").value());
      if (!question.radius) throw arguments.unsuitable("radius", "a number");
    } else {
      std::set<int64_t> ks;
      for (const std::string& item : io::split_list(arguments.text("k").value()))
        ks.insert(io::parse_integer(item).value_or(0));
      if (ks.empty() || *ks.begin() < 1)
        throw arguments.unsuitable("k", "an integer of 1 or more, or a list of such");
      question.ks.assign(ks.begin(), ks.end());
    }
    question.metric = arguments.choice("metric", metric_names);
    question.weights = arguments
                           .choice<NeighborWeights>("weights", {{"uniform", NeighborWeights::uniform},
                                                                {"distance", NeighborWeights::distance}})
                           .value_or(NeighborWeights::uniform);
    question.label_option = arguments.one_of({"label", "target"});
    question.refuse_clashes(arguments);
    return question;
  }

  void refuse_clashes(const Arguments& arguments) const {
    if (label_option.empty() && (arguments.has("truth") || weights == NeighborWeights::distance))
      throw wrong_usage("--{} needs --label or --target", arguments.has("truth") ? "truth" : "weights");
    if (radius && (!label_option.empty() || arguments.has("recall")))
      throw wrong_usage("--{} needs -k, and cannot go with --radius",
                        label_option.empty() ? "recall" : label_option);
    if (ks.size() > 1 && (label_option.empty() || arguments.has("recall")))
      throw wrong_usage(
          "-k takes a list only to choose by the predictions of --label or --target, and without --recall");
    if (metric == DistanceMetric::dot && weights == NeighborWeights::distance)
      throw wrong_usage("--weights distance cannot go with the metric dot, whose distances can be negative");
    if (metric == DistanceMetric::haversine && (arguments.has("scale") || arguments.has("categorical")))
      throw wrong_usage("--{} cannot go with the metric haversine, which takes degrees as they are",
                        arguments.has("scale") ? "scale" : "categorical");
  }

  int64_t longest() const { return radius ? 0 : ks.back(); }
};

std::string describe_inputs(const KnnInput& input) {
  const auto describe = [](const char* role, const Array::Description& array) {
    return fmt::format("{}: {}, {} x {}, held as {}\n", role, array.label, array.shape[0], array.shape[1],
                       array.type.name());
  };
  return describe("data", input.data->description()) + describe("queries", input.queries->description());
}

io::CheckpointFile::Identity identify(const io::ReadTeam& team, const KnnInput& input,
                                      const Question& question) {
  const auto of_points = [&](const std::shared_ptr<Array>& points) {
    return io::fingerprint(team, *as_coordinates(io::shared(points)));
  };
  const bool asks_all = input.queries->description().shape == input.data->description().shape;
  std::string space =
      std::ranges::find(metric_names, input.metric, [](const auto& each) { return each.second; })->first;
  if (input.scale != Scaling::none)
    space += input.scale == Scaling::standard ? ", standard scale" : ", minmax scale";
  if (!input.categorical.empty()) space += ", categorical " + io::fingerprint(input.categorical);
  return {{"command", "knn"},
          {"data", of_points(input.data)},
          {"queries", !input.is_self_join ? of_points(input.queries)
                      : asks_all          ? "the data"
                                          : fmt::format("the data's rows {}", input.own_rows())},
          question.radius ? std::pair("radius", fmt::to_string(*question.radius))
                          : std::pair("k", std::to_string(question.longest())),
          {"metric", space},
          {input.labels ? question.label_option : "label",
           input.labels ? io::fingerprint(team, *input.labels) : "none"},
          {"weights", question.weights == NeighborWeights::distance ? "distance" : "uniform"}};
}

void run_knn(Invocation& invocation) {
  const Question question = Question::read(invocation.arguments());
  if (question.radius && invocation.output().is_raw() && invocation.output().extension() != ".ivecs")
    throw wrong_usage(
        "--radius gives lists of many lengths, which {} cannot hold; write .h5, .parquet, .csv or .ivecs",
        invocation.output().extension());
  const KnnInput input = KnnInput::open(invocation, question.label_option, question.metric);
  if (question.ks.size() > 1 && !input.truth)
    throw bad_input("a list of k is chosen from by true answers, and {} has none; see --truth",
                    input.queries->description().label);
  std::optional<Predictions> predictions;
  if (input.labels) predictions.emplace(invocation, input, question.label_option == "label");
  io::CheckpointFile* const checkpoint = invocation.checkpoint();
  if (checkpoint != nullptr) checkpoint->claim(identify(invocation.team(), input, question));

  io::ArraySource data(*input.data, invocation.team());
  io::ArraySource queries(*input.queries, invocation.team());
  std::optional<io::ArraySource> answers;
  IndexOptions indexing{.metric = input.metric, .scale = input.scale, .categorical = input.categorical};
  if (predictions) predictions->add_to(indexing);
  SearchOptions options{question.radius ? 1 : question.longest(), question.weights,
                        question.label_option == "label" && invocation.output().is_hdf5(), checkpoint,
                        question.radius};
  if (input.is_self_join) options.query_rows = input.own_rows();
  if (input.answers) options.recall = answers.emplace(*input.answers, invocation.team());

  KnnOutput output(invocation, input, predictions ? &*predictions : nullptr);
  Json result{{"queries", input.queries->description().shape.front()}};
  const auto work = [&] {
    const NeighborIndex index(invocation.context(), data, indexing);
    const auto search = [&](Sink& sink) {
      return input.is_self_join ? index.search_self(options, &sink) : index.search(queries, options, &sink);
    };
    if (question.ks.size() > 1) {
      KeptLists lists(invocation.team(), options.k, output.needs_order());
      search(lists);
      options.k =
          lists.choose_k(index, options, question.ks, predictions.value().score, invocation.logger(), result);
      const auto writing = invocation.world().timings().during(Phase::write);
      output.begin(options.k);
      lists.replay(index, options, output);
    } else if (const std::optional<double> recall = search(output).recall) {
      result["recall"] = *recall;
      invocation.logger().notice(fmt::format("recall at {}: {:.6g}", options.k, *recall));
    }
  };
  const auto review = [&] {
    output.expect(question.longest());
    return describe_inputs(input);
  };
  if (!invocation.run_job(work, review)) return;
  const auto writing = invocation.world().timings().during(Phase::write);
  output.close();
  if (question.radius) result["pairs"] = output.pairs();
  if (predictions) predictions->score.report(result);
  invocation.finish(result);
}

}  // namespace

Command knn_command() {
  const OptionGroup own{
      "Neighbours",
      {{"k,k", "K", "how many neighbours each query gets; of a list, the one that predicts best"},
       {"radius", "R", "or all rows that are at most this far"},
       {"metric", "NAME",
        "euclidean (default), sqeuclidean, manhattan, chebyshev, cosine, dot, or haversine for km between "
        "places"},
       {"scale", "standard|minmax", "bring the columns to one scale, which is fitted to DATA"},
       {"categorical", "SEL", "columns whose values are only equal or not"},
       {"id", "SEL", "names for the rows of DATA, in place of their numbers"},
       {"query-id", "SEL", "the same for the queries"},
       {"query-rows", "A:B", "only these queries, which keep their numbers"},
       {"label", "SEL", "classify by these labels: a column or dataset of DATA, or another SOURCE"},
       {"target", "SEL", "or predict these numbers"},
       {"weights", "uniform|distance", "whether nearer neighbours count for more"},
       {"truth", "SEL", "the true answers: a column or dataset of QUERIES, or another SOURCE"},
       {"recall", "SOURCE", "score the rows that another index has found for each query"}}};
  return {
      "knn",
      "exact nearest neighbours, and classes or numbers predicted from them",
      "DATA [QUERIES] (-k K | --radius R)",
      "DATA and QUERIES are HDF5, netCDF-4, .npy, .fvecs, .bvecs, .ivecs, .fbin, .u8bin, .i8bin or .ibin "
      "files,\n"
      "or tables in text; FILE:SELECTION picks a dataset or columns. Without QUERIES each row is a query,\n"
      "and an ann-benchmarks file means its train and test. -o may also be .ivecs or .ibin.\n",
      "mpirun -n 4 rankwise knn train.csv test.csv --label species -k 5 -o predicted.csv",
      {own, options_for_arrays(), options_for_long_runs()},
      run_knn,
      {".csv", ".parquet", ".npy", ".ivecs", ".ibin", ".h5", ".hdf5", ".nc"}};
}

}  // namespace rankwise::cli
