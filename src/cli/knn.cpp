#include <boost/algorithm/string/case_conv.hpp>
#include <nlohmann/json.hpp>

#include "rankwise/neighbors.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/knn_output.hpp"
#include "src/io/checkpoints/fingerprint.hpp"
#include "src/io/text/text_file.hpp"

namespace rankwise::cli {
namespace {

constexpr std::initializer_list<std::pair<const char*, DistanceMetric>> metric_names{
    {"euclidean", DistanceMetric::euclidean}, {"sqeuclidean", DistanceMetric::sqeuclidean},
    {"manhattan", DistanceMetric::manhattan}, {"chebyshev", DistanceMetric::chebyshev},
    {"cosine", DistanceMetric::cosine},       {"dot", DistanceMetric::dot}};

/// Degrees of latitude and of longitude differ in length, and longitudes wrap around.
void refuse_places(const Array::Description& data) {
  const std::vector<std::string> names = data.origin ? data.origin->names : std::vector<std::string>();
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      std::string spaced = ' ' + boost::to_lower_copy(name) + ' ';
      std::ranges::replace_if(
          spaced, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
      return std::ranges::any_of(
          words, [&](std::string_view word) { return spaced.find(word) != std::string::npos; });
    });
  };
  if (names.size() != 2 || !has({" lat ", "latitude "}) || !has({" lon ", " lng ", " long ", "longitude "}))
    return;
  throw bad_input(
      "{}: {} and {} are degrees, in which the nearest place need not be the nearest on the globe; project "
      "them first, or give --metric euclidean to take them as they are",
      data.label, names[0], names[1]);
}

DistanceMetric declared_metric(const KnnInput& input) {
  refuse_places(input.data->description());
  const std::string& name = input.declared_metric;
  if (name.empty() || name == "euclidean") return DistanceMetric::euclidean;
  if (name == "angular" || name == "cosine") return DistanceMetric::cosine;
  if (name == "dot" || name == "ip") return DistanceMetric::dot;
  throw bad_input("{} is meant for the distance {}, which is not offered; choose another with --metric",
                  input.data->description().label, io::excerpt(name));
}

std::string describe_inputs(const KnnInput& input) {
  const auto describe = [](const char* role, const Array::Description& array) {
    return fmt::format("{}: {}, {} x {}, held as {}\n", role, array.label, array.shape[0], array.shape[1],
                       array.type.name());
  };
  return describe("data", input.data->description()) + describe("queries", input.asked().description());
}

io::CheckpointFile::Identity identify(const io::ReadTeam& team, const KnnInput& input, int64_t k,
                                      DistanceMetric metric, const std::string& label_option,
                                      NeighborWeights weighting) {
  return {
      {"command", "knn"},
      {"data", io::fingerprint(team, *input.data)},
      {"queries", input.queries ? io::fingerprint(team, *input.queries) : "the data"},
      {"k", std::to_string(k)},
      {"metric",
       std::ranges::find(metric_names, metric, [](const auto& each) { return each.second; })->first},
      {input.labels ? label_option : "label", input.labels ? io::fingerprint(team, *input.labels) : "none"},
      {"weights", weighting == NeighborWeights::distance ? "distance" : "uniform"}};
}

void run_knn(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const auto k = arguments.integer("k", 1, std::numeric_limits<int64_t>::max());
  if (!k) throw wrong_usage("knn needs -k with the number of neighbours, such as -k 10");
  const auto chosen_metric = arguments.choice("metric", metric_names);
  const auto weighting = arguments
                             .choice<NeighborWeights>("weights", {{"uniform", NeighborWeights::uniform},
                                                                  {"distance", NeighborWeights::distance}})
                             .value_or(NeighborWeights::uniform);
  const std::string label_option = arguments.one_of({"label", "target"});
  if (label_option.empty() && (arguments.has("truth") || weighting == NeighborWeights::distance))
    throw wrong_usage("--{} needs --label or --target", arguments.has("truth") ? "truth" : "weights");
  const auto check_weights = [&](DistanceMetric metric) {
    if (metric == DistanceMetric::dot && weighting == NeighborWeights::distance)
      throw wrong_usage("--weights distance cannot go with the metric dot, whose distances can be negative");
    return metric;
  };
  check_weights(chosen_metric.value_or(DistanceMetric::euclidean));

  const KnnInput input = KnnInput::open(invocation, label_option);
  const DistanceMetric metric = check_weights(chosen_metric ? *chosen_metric : declared_metric(input));
  std::optional<Predictions> predictions;
  if (input.labels) predictions.emplace(invocation, input, label_option == "label");
  io::CheckpointFile* const checkpoint = invocation.checkpoint();
  if (checkpoint != nullptr)
    checkpoint->claim(identify(invocation.team(), input, *k, metric, label_option, weighting));

  io::ArraySource data(*input.data, invocation.team());
  io::ArraySource queries(input.asked(), invocation.team());
  KnnOutput output(invocation, input, metric, *k, predictions ? &*predictions : nullptr);
  const SearchOptions options{*k, weighting, label_option == "label" && invocation.output().is_hdf5(),
                              checkpoint};
  const auto work = [&] {
    const NeighborIndex index(invocation.context(), data,
                              predictions ? predictions->index_options(metric) : IndexOptions{metric});
    input.queries ? index.search(queries, options, &output) : index.search_self(options, &output);
  };
  const auto review = [&] {
    output.expect();
    return describe_inputs(input);
  };
  if (!invocation.run_job(work, review)) return;
  const auto writing = invocation.world().timings().during(Phase::write);
  output.close();

  Json result{{"queries", input.asked().description().shape.front()}};
  if (predictions) predictions->score(result);
  invocation.finish(result);
}

}  // namespace

Command knn_command() {
  const OptionGroup own{
      "Neighbours",
      {{"k,k", "K", "how many neighbours each query gets"},
       {"metric", "NAME", "euclidean (default), sqeuclidean, manhattan, chebyshev, cosine or dot"},
       {"label", "SEL", "classify by these labels: a column or dataset of DATA, or another SOURCE"},
       {"target", "SEL", "or predict these numbers"},
       {"weights", "uniform|distance", "whether nearer neighbours count for more"},
       {"truth", "SEL", "the true answers: a column or dataset of QUERIES, or another SOURCE"}}};
  return {
      "knn",
      "exact nearest neighbours, and classes or numbers predicted from them",
      "DATA [QUERIES] -k K",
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
