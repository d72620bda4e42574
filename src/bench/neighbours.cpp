#include "src/bench/neighbours.hpp"

#include <map>
#include <set>

#include "src/knn/neighbours.hpp"

namespace rankwise::knn {
namespace {

constexpr int32_t clusters_in_many_dimensions = 1000;
constexpr int64_t checked_queries = 8;
constexpr int64_t cells_per_piece = 1 << 24;

struct Recipe {
  Metric metric;
  int64_t width;
  int64_t queries;  ///< None in a self-join.
  int64_t k;

  Recipe with(CaseSettings settings) const { return {metric, width, settings.queries.value_or(queries), k}; }

  Problem problem(int64_t rows) const {
    const bool is_self_join = queries == 0;
    const int64_t most = rows - (is_self_join ? 1 : 0);
    if (k > most) throw wrong_usage("--size must be more than k, which is {}", k);
    return {metric,
            metric == Metric::squares,
            k,
            width,
            {0, rows},
            type_of<float>,
            is_self_join ? rows : queries,
            type_of<float>,
            is_self_join};
  }

  RandomPoints points(CaseSettings settings, bool are_queries) const {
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

BlockBuffer draw_points(const JobContext& context, const RandomPoints& points, Range rows) {
  BlockBuffer buffer(context.device, type_of<float>, rows.size(), points.width);
  fill_points(context.stream(), buffer.block().as<float>(), points, rows.begin);
  return buffer;
}

double plain_distance(Metric metric, const float* a, const float* b, int64_t width) {
  double sum = 0;
  for (int64_t axis = 0; axis < width; ++axis) {
    const double gap = static_cast<double>(a[axis]) - b[axis];
    sum += metric == Metric::manhattan ? std::fabs(gap) : gap * gap;
  }
  return metric == Metric::manhattan ? sum : std::sqrt(sum);
}

class KnnTrial final : public Trial {
 public:
  KnnTrial(const JobContext& context, const Recipe& recipe, CaseSettings settings)
      : context_(context),
        problem_(recipe.problem(settings.size)),
        shard_(settings.own(context.world, settings.size)) {
    if (settings.share_of > 1) problem_.rows = shard_;
    const Device::Unplanned unplanned(context.device, "the input");
    const int64_t memory = context.device.memory_left();
    data_ = draw_points(context, recipe.points(settings, false), shard_);
    queries_ = draw_points(context, recipe.points(settings, true), {0, problem_.queries});
    plan_ = Plan::make(problem_, context.world.size(), memory);
  }

  void run() override {
    found_.clear();
    find_neighbours(context_, problem_, plan_,
                    {"data", [&](Range rows) { return data_.block().slice(rows.shifted(-shard_.begin)); }},
                    {"queries", [&](Range rows) { return queries_.block().slice(rows); }},
                    [&](Found found) { found_.push_back(std::move(found)); });
  }

  /// For each of some queries, its number, and then each neighbour's row and distance.
  Figures sample() const override {
    Figures figures;
    for (const int64_t query : checked()) {
      for (const Found& found : found_) {
        if (!found.queries.contains(query)) continue;
        const Range places = Range{0, problem_.k}.shifted((query - found.queries.begin) * problem_.k);
        const std::vector<int64_t> rows = context_.stream().download(found.neighbours.slice(places));
        const std::vector<double> distances = context_.stream().download(found.distances.slice(places));
        figures.push_back(static_cast<long double>(query));
        for (int64_t place = 0; place < problem_.k; ++place)
          figures.insert(figures.end(), {static_cast<long double>(rows[place]), distances[place]});
      }
    }
    return figures;
  }

  bool accepts(const Figures& figures) const override {
    const Figures of_all = context_.world.all_gather_joined(figures);
    const size_t each = 1 + 2 * problem_.k;
    std::map<int64_t, std::span<const long double>> lists;
    for (size_t at = 0; at + each <= of_all.size(); at += each)
      lists[static_cast<int64_t>(of_all[at])] = std::span(of_all).subspan(at + 1, each - 1);

    const std::vector<int64_t> queries = checked();
    const std::vector<std::set<Neighbour>> of_shard = search_plainly(queries);
    bool is_right = of_all.size() == queries.size() * each;
    for (size_t index = 0; index < queries.size(); ++index) {
      std::vector<Neighbour> expected =
          context_.world.all_gather_joined(std::vector(of_shard[index].begin(), of_shard[index].end()));
      std::sort(expected.begin(), expected.end());
      is_right = is_right && lists.contains(queries[index]) && agrees(lists.at(queries[index]), expected);
    }
    return is_right;
  }

 private:
  std::vector<int64_t> checked() const {
    std::vector<int64_t> queries;
    for (const Range some : Range{0, problem_.queries}.pieces(ceil_div(problem_.queries, checked_queries)))
      queries.push_back(some.end - 1);
    return queries;
  }

  std::vector<float> download(const BlockBuffer& points, Range rows) const {
    return context_.stream().download(points.block().slice(rows).bytes().as<float>());
  }

  std::vector<std::set<Neighbour>> search_plainly(const std::vector<int64_t>& queries) const {
    const int64_t width = problem_.width;
    std::vector<std::vector<float>> asked(queries.size());
    std::ranges::transform(queries, asked.begin(), [&](int64_t row) {
      return download(queries_, {row, row + 1});
    });
    std::vector<std::set<Neighbour>> nearest(queries.size());
    for (const Range rows : shard_.pieces(cells_per_piece / width)) {
      const std::vector<float> points = download(data_, rows.shifted(-shard_.begin));
#pragma omp parallel for num_threads(context_.stream().threads())
      for (size_t index = 0; index < queries.size(); ++index) {
        std::set<Neighbour>& list = nearest[index];
        for (int64_t row = rows.begin; row < rows.end; ++row) {
          const Neighbour found{plain_distance(problem_.metric, asked[index].data(),
                                               &points[(row - rows.begin) * width], width),
                                row};
          if (problem_.is_self_join && row == queries[index]) continue;
          if (std::ssize(list) < problem_.k || found < *list.rbegin()) list.insert(found);
          if (std::ssize(list) > problem_.k) list.erase(*list.rbegin());
        }
      }
    }
    return nearest;
  }

  bool agrees(std::span<const long double> list, const std::vector<Neighbour>& expected) const {
    for (int64_t place = 0; place < problem_.k; ++place) {
      const auto [distance, row] = expected[place];
      const bool is_near = std::fabs(list[2 * place + 1] - distance) <= 1e-13 * distance;  // NaN is not
      if (static_cast<int64_t>(list[2 * place]) != row || !is_near) return false;
    }
    return true;
  }

  JobContext context_;
  Problem problem_;
  Range shard_;
  Plan plan_{};
  BlockBuffer data_;
  BlockBuffer queries_;
  std::vector<Found> found_;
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
                      recipe.metric == Metric::manhattan ? " by Manhattan distance" : "",
                      recipe.queries == 0   ? "each row"
                      : recipe.queries == 1 ? "one query"
                                            : fmt::format("{} queries", recipe.queries)),
          rows,
          int64_t{1} << 40,
          [=](int64_t size) { return recipe.problem(size).core_seconds(); },
          [=](int64_t size) {
            return static_cast<double>((size + recipe.queries) * recipe.width) * sizeof(float);
          },
          [=](const JobContext& context, int64_t size) {
            return Plan::make(recipe.problem(size), context.world.size(), context.device.memory_limit())
                .describe();
          },
          [=](const JobContext& context, CaseSettings settings) {
            return std::make_unique<KnnTrial>(context, recipe.with(settings), settings);
          },
          [=](const JobContext& context, CaseSettings settings, io::Output& output) {
            write_points(context, recipe.with(settings), settings, output);
          }};
}

}  // namespace

std::vector<Case> cases() {
  return {knn_case("knn-128", 1'000'000, {Metric::squares, 128, 10'000, 10}),
          knn_case("knn-768", 1'000'000, {Metric::squares, 768, 10'000, 100}),
          knn_case("knn-manhattan", 1'000'000, {Metric::manhattan, 128, 10'000, 10}),
          knn_case("knn-plane", 1 << 24, {Metric::squares, 2, 1, 10}),
          knn_case("knn-plane-manhattan", 1 << 24, {Metric::manhattan, 2, 1, 10}),
          knn_case("knn-points", 1'000'000, {Metric::squares, 3, 0, 30})};
}

}  // namespace rankwise::knn
