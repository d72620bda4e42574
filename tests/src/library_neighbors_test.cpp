// Searches of an index against a plain one, in each of the ways that ranks share them.
#include <cmath>
#include <numbers>

#include "tests/src/library_support.hpp"

namespace rankwise::testing {
namespace {

struct Nearest {
  Rows<int64_t> rows;
  Rows<double> distances;
};

/// Squared distances. Those of small integers are exact.
template <class Point, class Query>
Nearest search_plainly(const Rows<Point>& points, const Rows<Query>& queries, bool is_self, int64_t k) {
  Nearest found{{queries.count, k, {}}, {queries.count, k, {}}};
  std::vector<std::pair<double, int64_t>> all;
  for (int64_t query = 0; query < queries.count; ++query) {
    all.clear();
    for (int64_t row = 0; row < points.count; ++row) {
      double sum = 0;
      for (int64_t axis = 0; axis < points.width; ++axis) {
        const double gap = static_cast<double>(points.at(row, axis)) - queries.at(query, axis);
        sum += gap * gap;
      }
      if (!is_self || row != query) all.emplace_back(sum, row);
    }
    std::partial_sort(all.begin(), all.begin() + k, all.end());
    for (const auto& [distance, row] : std::span(all).first(k)) {
      found.rows.cells.push_back(row);
      found.distances.cells.push_back(distance);
    }
  }
  return found;
}

void expect_lists(const NeighborResult& found, const Nearest& expected, Range own) {
  EXPECT_EQ(found.neighbors.to_vector<int64_t>(), expected.rows.slice(own));
  EXPECT_EQ(found.distances.to_vector<double>(), expected.distances.slice(own));
}

TEST_P(LibraryOnRanks, AnIndexServesManySearches) {
  for (const int64_t width : {2, 40}) {
    const auto points = Rows<int16_t>::random(301, width, 20);
    const auto queries = Rows<float>::random(23, width, 20);
    const Nearest of_queries = search_plainly(points, queries, false, 5);
    const Nearest of_points = search_plainly(points, points, true, 2);
    for_each_way([&] {
      const NeighborIndex index(library(), give(points), {DistanceMetric::sqeuclidean});
      const NeighborResult found = index.search(give(queries), {5});
      EXPECT_EQ(found.neighbors.location(), location());
      expect_lists(found, of_queries, own(queries.count));
      expect_lists(index.search_self({2}), of_points, own(points.count));
      EXPECT_EQ(index.search(give(Rows<float>{0, width}), {3}).neighbors.shape(), (Shape{0, 3}));
    });
  }
}

TEST_P(LibraryOnRanks, RegionsAndSharedLimitsLoseNoNeighbour) {
  struct Trial {
    int64_t rows;
    int64_t width;
    int different;        ///< Coordinates of the points. Few make many ties.
    int query_different;  ///< Few put all queries into one region.
    int64_t k;
    std::optional<int64_t> memory = {};
  };
  for (const Trial trial : {Trial{900, 3, 100, 100, 7},
                            {900, 2, 100, 3, 4},
                            {700, 1, 4, 9, 30},
                            {400, 8, 1, 2, 3},
                            {300, 2, 50, 50, 250},
                            {6, 2, 9, 9, 5},
                            {500, 3, 30, 30, 40, 2 << 20},
                            {400, 12, 2, 2, 9},
                            {300, 20, 100, 100, 170}}) {
    SCOPED_TRACE(fmt::format("{} x {}, k = {}", trial.rows, trial.width, trial.k));
    const auto points = Rows<uint8_t>::random(trial.rows, trial.width, trial.different);
    const auto queries = Rows<double>::random(trial.memory ? 2000 : 500, trial.width, trial.query_different);
    const NeighborIndex index(library(trial.memory), give(points), {DistanceMetric::sqeuclidean});
    const Nearest of_queries = search_plainly(points, queries, false, trial.k);
    for (const Range asked :
         {own(queries.count), Partition(queries.count, world().size()).share(world().rank())})
      expect_lists(index.search(give_some(queries, asked), {trial.k}), of_queries, asked);
    expect_lists(index.search_self({trial.k}), search_plainly(points, points, true, trial.k),
                 own(points.count));
  }
}

TEST_P(LibraryOnRanks, ARadiusGivesTheStartOfEachWholeList) {
  struct Trial {
    int64_t rows;
    int64_t width;
    double radius;
    std::optional<int64_t> memory = {};
  };
  for (const Trial trial :
       {Trial{400, 2, 5}, {300, 14, 60}, {90, 2, 0}, {120, 3, 12, 256 << 10}, {150, 2, 99, 24 << 10}}) {
    SCOPED_TRACE(fmt::format("{} x {} within {}", trial.rows, trial.width, trial.radius));
    const auto points = Rows<int16_t>::random(trial.rows, trial.width, 7);
    const Nearest all = search_plainly(points, points, true, trial.rows - 1);
    const Range asked{3, trial.memory ? 11 : trial.rows};
    const Range mine = own(points.count).within(asked);
    std::vector<int64_t> offsets{0};
    std::vector<int64_t> rows;
    for (int64_t query = mine.begin; query < mine.end; ++query) {
      for (int64_t place = 0; place < all.rows.width && all.distances.at(query, place) <= trial.radius;
           ++place)
        rows.push_back(all.rows.at(query, place));
      offsets.push_back(std::ssize(rows));
    }
    const NeighborIndex index(library(trial.memory), give(points), {DistanceMetric::sqeuclidean});
    for (int turn = 0; turn < 2; ++turn) {
      const NeighborResult found =
          index.search_self({.radius = trial.radius, .query_rows = {{asked.begin, asked.end}}});
      EXPECT_EQ(found.offsets.to_vector<int64_t>(), offsets);
      EXPECT_EQ(found.neighbors.to_vector<int64_t>(), rows);
      EXPECT_EQ(found.offsets.location(), location());
      if (!trial.memory)
        expect_lists(index.search_self({4}), search_plainly(points, points, true, 4), own(points.count));
    }
  }
}

TEST_P(LibraryOnRanks, PointsAreMappedAndAnswersScored) {
  for_each_way([&] {
    const Rows<double> queries{1, 2, {90, 7}};
    const auto nearest = [&](const Rows<double>& points, const IndexOptions& options) {
      return NeighborIndex(library(), give(points), options)
          .search(give(queries), {2})
          .distances.to_vector<double>();
    };
    const auto for_owner = [&](const std::vector<double>& distances) {
      return Rows<double>{1, 2, distances}.slice(own(1));
    };
    const Rows<double> points{2, 2, {10, 7, 90, 8}};
    EXPECT_EQ(nearest(points, {.metric = DistanceMetric::manhattan, .scale = Scaling::standard}),
              for_owner({2, 2}));
    EXPECT_EQ(
        nearest(points, {.metric = DistanceMetric::manhattan, .scale = Scaling::minmax, .categorical = {1}}),
        for_owner({1, 2}));
    const std::vector<double> arcs = nearest(points, {DistanceMetric::haversine});
    if (!arcs.empty()) {
      EXPECT_EQ(arcs[0], 0);
      EXPECT_NEAR(arcs[1], 6371.0088 * 80 * std::numbers::pi / 180, 1e-10);
    }
    const NeighborIndex index(library(), give(Rows<float>{4, 1, {0, 1, -1, 5}}));
    EXPECT_EQ(index.search_self({.k = 1, .recall = give(Rows<int>{4, 1, {2, 1, -1, 1}})}).recall, 0.5);
  });
}

TEST_P(LibraryOnRanks, TheFirstFlawIsNamedWhicheverRankHasIt) {
  for (const int64_t width : {2, 12}) {
    auto points = Rows<float>::random(600, width, 50);
    auto queries = Rows<float>::random(4000, width, 50);
    const auto error_of_search = [&]() -> std::string {
      try {
        NeighborIndex(library(2 << 20), give(points)).search(give(queries), {30});
      } catch (const InputError& error) {
        return error.what();
      }
      return "none";
    };
    for (const int64_t row : {590, 310}) points.cells[row * width + 1] = HUGE_VALF;
    EXPECT_TRUE(error_of_search().starts_with("points, row 310: coordinate 1 is infinite"))
        << error_of_search();
    for (const int64_t row : {3999, 2100, 1900}) queries.cells[row * width] = std::nanf("");
    EXPECT_TRUE(error_of_search().starts_with("queries, row 1900: coordinate 0 is missing"))
        << error_of_search();
  }
}

TEST_P(LibraryOnRanks, NeighboursPredict) {
  const Rows<float> points{5, 1, {0, 1, 3, 10, 11}};
  const Rows<double> queries{3, 1, {0.25, 2.5, 10}};
  for_each_way([&] {
    const Range rows = own(queries.count);
    const NeighborIndex classifier(library(), give(points),
                                   {.label = give(Rows<int8_t>{5, 1, {7, -2, 7, 4, 4}}, true)});
    EXPECT_EQ(classifier.classes(), (std::vector<int64_t>{-2, 4, 7}));
    EXPECT_EQ(classifier.search(give(queries), {2}).prediction.to_vector<int64_t>(),
              (Rows<int64_t>{3, 1, {-2, -2, 4}}).slice(rows));
    const NeighborResult weighted = classifier.search(give(queries), {2, NeighborWeights::distance, true});
    EXPECT_EQ(weighted.prediction.to_vector<int64_t>(), (Rows<int64_t>{3, 1, {7, 7, 4}}).slice(rows));
    EXPECT_EQ(weighted.probabilities.to_vector<double>(),
              (Rows<double>{3, 3, {0.25, 0, 0.75, 0.25, 0, 0.75, 0, 1, 0}}).slice(rows));
    const NeighborIndex regressor(library(), give(points),
                                  {.target = give(Rows<int>{5, 1, {1, 2, 4, 8, 16}}, true)});
    EXPECT_EQ(regressor.search(give(queries), {2}).prediction.to_vector<double>(),
              (Rows<double>{3, 1, {1.5, 3, 12}}).slice(rows));
  });
}

}  // namespace
}  // namespace rankwise::testing
