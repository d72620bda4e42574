#include "src/knn/answers.hpp"

#include <omp.h>

#include "src/core/base/widening.hpp"
#include "src/knn/votes.hpp"

namespace rankwise::knn {
namespace {

// Bounds the host memory in which lists and probabilities wait to be written.
constexpr int64_t values_at_once = 1 << 20;

template <class T>
Tensor zeros(const Shape& shape) {
  const auto values = std::make_shared<std::vector<T>>(volume(shape));
  return {{values, values->data()}, type_of<T>, shape, Location::host};
}

std::vector<double> read_targets(Session& session, InputArray given) {
  const Box all{{0, given.rows()}};
  if (given.description().is_confined) given.gather(session, {all});
  const ArrayPointer array = widened(std::move(given.array), type_of<double>);
  std::vector<double> targets = read_values<double>(*array, all, session.threads());
  const auto flawed = std::ranges::find_if(targets, [](double target) { return !std::isfinite(target); });
  if (flawed == targets.end()) return targets;
  throw bad_input("{}, row {}: the target is {}; correct it or drop the row", array->description().label,
                  array->description().row_number(flawed - targets.begin()),
                  std::isinf(*flawed) ? "infinite" : "missing");
}

}  // namespace

Known Known::read(Session& session, const IndexOptions& options, const InputArray& points) {
  if (options.label && options.target)
    throw wrong_usage("an index has labels or targets, and not both") | Remedy{"target", "unset {}"};
  if (options.classes && !options.label)
    throw wrong_usage("an index without labels has no classes") | Remedy{"classes", "unset {}"};
  if (!options.label && !options.target) return {};
  InputArray given = options.label ? InputArray::of_rows(session, *options.label, "label")
                                   : InputArray::of_rows(session, *options.target, "target");
  given.require_one_for_each_row_of(points);
  if (options.label) return {encode_labels(session, std::move(given), options.classes), {}};
  return {{}, read_targets(session, std::move(given))};
}

NeighborResult Known::predict(std::span<const int64_t> rows, std::span<const double> distances,
                              int64_t length, int64_t first_row, const SearchOptions& options,
                              int threads) const {
  const std::vector<int64_t>& classes = labels.classes;
  const int64_t queries = std::ssize(rows) / length;
  const int64_t shares = options.probabilities ? std::ssize(classes) : 0;
  NeighborResult result;
  result.prediction = classes.empty() ? zeros<double>({queries}) : zeros<int64_t>({queries});
  if (shares > 0) result.probabilities = zeros<double>({queries, shares});
  std::vector<std::vector<double>> tallies(threads, std::vector<double>(classes.size()));
#pragma omp parallel for num_threads(threads)
  for (int64_t query = 0; query < queries; ++query) {
    const Votes votes(rows.subspan(query * length, options.k), distances.subspan(query * length, options.k),
                      options.weights);
    if (classes.empty()) {
      static_cast<double*>(result.prediction.data())[query] =
          votes.mean([&](int64_t row) { return targets[row - first_row]; });
    } else {
      static_cast<int64_t*>(result.prediction.data())[query] = classes[votes.elect(
          [&](int64_t row) { return int64_t{labels.of_rows[row - first_row]}; },
          tallies[omp_get_thread_num()],
          std::span(static_cast<double*>(result.probabilities.data()) + query * shares, shares))];
    }
  }
  return result;
}

AnswerWriter::AnswerWriter(const JobContext& context, const Problem& problem, const Known& known,
                           const SearchOptions& options, ResultWriter& results, int64_t lists, Range own)
    : context_(context),
      problem_(problem),
      known_(known),
      options_(options),
      probabilities_(options.probabilities ? std::ssize(known.labels.classes) : 0),
      results_(results) {
  const Shape shape = shape_of(box_of({0, lists}));
  std::vector<ResultWriter::Dataset> datasets{{"neighbors", type_of<int64_t>, shape, box_of(own)},
                                              {"distances", type_of<double>, shape, box_of(own)}};
  if (known.predicts())
    datasets.push_back(
        {"prediction", known.targets.empty() ? type_of<int64_t> : type_of<double>, {lists}, {own}});
  if (probabilities_ > 0)
    datasets.push_back(
        {"probabilities", type_of<double>, {lists, probabilities_}, {own, {0, probabilities_}}});
  results.open(datasets);
}

int64_t AnswerWriter::queries_per_round() const {
  return ceil_div(values_at_once, problem_.k + probabilities_);
}

void AnswerWriter::write(const Found& found) {
  const bool stays_on_device = results_.location() == Location::gpu && !known_.predicts();
  const std::vector<Range> pieces =
      found.queries.pieces(stays_on_device ? found.queries.size() + 1 : queries_per_round());
  World& world = context_.world;
  const std::vector<int64_t> counts =
      results_.needs_order() ? world.all_gather(std::ssize(pieces)) : std::vector<int64_t>{0};
  if (std::ranges::max(counts) <= 1) {
    for (const Range queries : pieces) write_piece(found, queries);
    return results_.end_round();
  }
  for (int rank = 0; rank < world.size(); ++rank) {
    for (int64_t index = 0; index < counts[rank]; ++index) {
      if (rank == world.rank()) write_piece(found, pieces[index]);
      results_.end_round();
    }
  }
}

void AnswerWriter::write_piece(const Found& found, Range queries) {
  const Range own = queries.shifted(-found.queries.begin);
  const Range places{own.begin * problem_.k, own.end * problem_.k};
  const Box box = box_of(queries);
  if (!known_.predicts() && results_.location() == location_of(context_.stream())) {
    results_.write("neighbors", box, found.neighbours.slice(places).address(), results_.location());
    results_.write("distances", box, found.distances.slice(places).address(), results_.location());
    return;
  }
  const std::vector<int64_t> rows = context_.stream().download(found.neighbours.slice(places));
  const std::vector<double> distances = context_.stream().download(found.distances.slice(places));
  results_.write("neighbors", box, rows.data());
  results_.write("distances", box, distances.data());
  if (!known_.predicts()) return;
  const NeighborResult votes =
      known_.predict(rows, distances, problem_.k, problem_.rows.begin, options_, context_.stream().threads());
  results_.write("prediction", {queries}, votes.prediction.data());
  results_.write("probabilities", {queries, {0, probabilities_}}, votes.probabilities.data());
}

}  // namespace rankwise::knn
