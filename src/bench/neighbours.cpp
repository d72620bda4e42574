#include "src/bench/neighbours.hpp"

#include <map>
#include <set>

#include "kernels/runtime/buffer.hpp"

namespace rankwise::knn {
namespace {

constexpr int32_t clusters_in_many_dimensions = 1000;
constexpr int64_t checked_queries = 8;
constexpr int64_t cells_per_piece = 1 << 24;

struct Recipe {
  DistanceMetric metric;
  int64_t width;
  int64_t queries;  ///< None in a self-join.
  int64_t k;

  Recipe with(CaseSettings settings) const { return {metric, width, settings.queries.value_or(queries), k}; }

  bool is_self_join() const { return queries == 0; }

  NeighborResult search(const NeighborIndex& index, const Input& asked) const {
    return is_self_join() ? index.search_self({k}) : index.search(asked, {k});
  }

  RandomPoints points(CaseSettings settings, bool are_queries) const {
    if (k > settings.size - (is_self_join() ? 1 : 0))
      throw wrong_usage("--size must be more than k, which is {}", k);
    if (settings.flavour == Flavour::missing) throw wrong_usage("knn takes no missing coordinates");
    const bool are_others = are_queries && queries > 0;
    return {settings.seed,
            settings.flavour,
            are_others ? queries : settings.size,
            width,
            width > 3 ? clusters_in_many_dimensions : 0,
            are_others};
  }
};

struct Candidate {
  double distance;
  int64_t row;

  bool operator<(const Candidate& other) const {
    return std::pair(distance, row) < std::pair(other.distance, other.row);
  }
};

DeviceRows draw_points(const JobContext& context, const RandomPoints& points, Range rows) {
  DeviceRows drawn(context, type_of<float>, rows.size(), points.width);
  fill_points(context.stream(), drawn.block().as<float>(), points, rows.begin);
  return drawn;
}

double plain_distance(DistanceMetric metric, const float* a, const float* b, int64_t width) {
  double sum = 0;
  for (int64_t axis = 0; axis < width; ++axis) {
    const double gap = static_cast<double>(a[axis]) - b[axis];
    sum += metric == DistanceMetric::manhattan ? std::fabs(gap) : gap * gap;
  }
  return metric == DistanceMetric::manhattan ? sum : std::sqrt(sum);
}

class KnnTrial final : public Trial {
 public:
  KnnTrial(Context& context, const Recipe& recipe, CaseSettings settings)
      : library_(context),
        context_(machine_of(context)),
        recipe_(recipe),
        asked_(recipe.points(settings, true)),
        queries_(asked_.rows),
        shard_(own_share(context_, settings.size)),
        own_queries_(own_share(context_, queries_)),
        data_(draw_points(context_, recipe.points(settings, false), shard_)),
        query_rows_(draw_points(context_, asked_, recipe.is_self_join() ? Range() : own_queries_)),
        index_(context, data_.view(), {recipe.metric}) {}

  void run() override {
    answer_ = {};
    // The search of all points includes building their tree, which an index would keep.
    answer_ =
        recipe_.search(recipe_.is_self_join()
                           ? NeighborIndex(library_, data_.view(), {.metric = recipe_.metric, .borrow = true})
                           : index_,
                       query_rows_.view());
  }

  /// For each of some queries, its number, and then each neighbour's row and distance.
  Figures sample() const override {
    Figures figures;
    for (const int64_t query : checked()) {
      if (!own_queries_.contains(query)) continue;
      const Range places = Range{0, recipe_.k}.shifted((query - own_queries_.begin) * recipe_.k);
      const auto rows = download<int64_t>(context_, answer_.neighbors, places);
      const auto distances = download<double>(context_, answer_.distances, places);
      figures.push_back(static_cast<long double>(query));
      for (size_t place = 0; place < std::min(rows.size(), distances.size()); ++place)
        figures.insert(figures.end(), {static_cast<long double>(rows[place]), distances[place]});
    }
    return figures;
  }

  bool accepts(const Figures& figures) const override {
    const Figures of_all = context_.world.all_gather_joined(figures);
    const size_t each = 1 + 2 * recipe_.k;
    std::map<int64_t, std::span<const long double>> lists;
    for (size_t at = 0; at + each <= of_all.size(); at += each)
      lists[static_cast<int64_t>(of_all[at])] = std::span(of_all).subspan(at + 1, each - 1);

    const std::vector<int64_t> queries = checked();
    const std::vector<std::set<Candidate>> of_shard = search_plainly(queries);
    bool is_right = of_all.size() == queries.size() * each;
    for (size_t index = 0; index < queries.size(); ++index) {
      std::vector<Candidate> expected =
          context_.world.all_gather_joined(std::vector(of_shard[index].begin(), of_shard[index].end()));
      std::sort(expected.begin(), expected.end());
      is_right = is_right && lists.contains(queries[index]) && agrees(lists.at(queries[index]), expected);
    }
    return is_right;
  }

 private:
  std::vector<int64_t> checked() const {
    std::vector<int64_t> queries;
    for (const Range some : Range{0, queries_}.pieces(ceil_div(queries_, checked_queries)))
      queries.push_back(some.end - 1);
    return queries;
  }

  std::vector<float> draw_query(int64_t row) const {
    const BlockBuffer point(context_.device, type_of<float>, 1, recipe_.width);
    fill_points(context_.stream(), point.block().as<float>(), asked_, row);
    return context_.stream().download(point.block().bytes().as<float>());
  }

  std::vector<std::set<Candidate>> search_plainly(const std::vector<int64_t>& queries) const {
    const int64_t width = recipe_.width;
    std::vector<std::vector<float>> asked(queries.size());
    std::ranges::transform(queries, asked.begin(), [&](int64_t row) { return draw_query(row); });
    std::vector<std::set<Candidate>> nearest(queries.size());
    for (const Range rows : shard_.pieces(cells_per_piece / width)) {
      const std::vector<float> points =
          context_.stream().download(data_.block().slice(rows.shifted(-shard_.begin)).bytes().as<float>());
#pragma omp parallel for num_threads(context_.stream().threads())
      for (size_t index = 0; index < queries.size(); ++index) {
        std::set<Candidate>& list = nearest[index];
        for (int64_t row = rows.begin; row < rows.end; ++row) {
          const Candidate found{
              plain_distance(recipe_.metric, asked[index].data(), &points[(row - rows.begin) * width], width),
              row};
          if (recipe_.is_self_join() && row == queries[index]) continue;
          if (std::ssize(list) < recipe_.k || found < *list.rbegin()) list.insert(found);
          if (std::ssize(list) > recipe_.k) list.erase(*list.rbegin());
        }
      }
    }
    return nearest;
  }

  bool agrees(std::span<const long double> list, const std::vector<Candidate>& expected) const {
    for (int64_t place = 0; place < recipe_.k; ++place) {
      const auto [distance, row] = expected[place];
      const bool is_near = std::fabs(list[2 * place + 1] - distance) <= 1e-13 * distance;  // NaN is not
      if (static_cast<int64_t>(list[2 * place]) != row || !is_near) return false;
    }
    return true;
  }

  Context& library_;
  JobContext context_;
  Recipe recipe_;
  RandomPoints asked_;
  int64_t queries_;
  Range shard_;
  Range own_queries_;
  DeviceRows data_;
  DeviceRows query_rows_;
  NeighborIndex index_;
  NeighborResult answer_;
};

void write_points(const JobContext& context, const Recipe& recipe, CaseSettings settings,
                  io::Output& output) {
  std::vector<std::pair<std::string, RandomPoints>> sets{{"data", recipe.points(settings, false)}};
  if (recipe.queries > 0) sets.emplace_back("queries", recipe.points(settings, true));
  io::FileLayout layout;
  for (const auto& [name, points] : sets) {
    layout.large.push_back({name,
                            {{name == "data" ? "row" : "query", points.rows}, {"coordinate", points.width}},
                            type_of<float>});
  }
  io::Hdf5Writer writer = output.open_hdf5(layout);
  for (size_t index = 0; index < sets.size(); ++index) {
    const auto draw = [&](const Box& box, Block cells) {
      fill_points(context.stream(), cells.as<float>(), sets[index].second, box[0].begin);
    };
    write_drawn(context, writer, layout.large[index], draw, recipe.width);
  }
  writer.close();
}

Case knn_case(std::string name, int64_t rows, Recipe recipe) {
  return {std::move(name),
          fmt::format("{} nearest of {} x {} float32{}, for {}", recipe.k, rows, recipe.width,
                      recipe.metric == DistanceMetric::manhattan ? " by Manhattan distance" : "",
                      recipe.queries == 0   ? "each row"
                      : recipe.queries == 1 ? "one query"
                                            : fmt::format("{} queries", recipe.queries)),
          rows,
          int64_t{1} << 40,
          [=](int64_t size) {
            const auto products = static_cast<double>(recipe.queries * recipe.width);
            return static_cast<double>(size) * (recipe.is_self_join() ? 5e-6 : 3e-9 + 5e-11 * products);
          },
          [=](int64_t size) {
            return static_cast<double>((size + recipe.queries) * recipe.width) * sizeof(float);
          },
          [=](Context& context, CaseSettings settings) {
            const Recipe own = recipe.with(settings);
            BlankSource data(type_of<float>, {settings.size, own.width});
            BlankSource queries(type_of<float>, {own.points(settings, true).rows, own.width});
            own.search(NeighborIndex(context, data, {own.metric}), queries);
          },
          [=](Context& context, CaseSettings settings) {
            return std::make_unique<KnnTrial>(context, recipe.with(settings), settings);
          },
          [=](const JobContext& context, CaseSettings settings, io::Output& output) {
            write_points(context, recipe.with(settings), settings, output);
          }};
}

}  // namespace

std::vector<Case> cases() {
  return {knn_case("knn-128", 1'000'000, {DistanceMetric::euclidean, 128, 10'000, 10}),
          knn_case("knn-768", 1'000'000, {DistanceMetric::euclidean, 768, 10'000, 100}),
          knn_case("knn-manhattan", 1'000'000, {DistanceMetric::manhattan, 128, 10'000, 10}),
          knn_case("knn-plane", 1 << 24, {DistanceMetric::euclidean, 2, 1, 10}),
          knn_case("knn-plane-manhattan", 1 << 24, {DistanceMetric::manhattan, 2, 1, 10}),
          knn_case("knn-points", 1'000'000, {DistanceMetric::euclidean, 3, 0, 30})};
}

}  // namespace rankwise::knn
