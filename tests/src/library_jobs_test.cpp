// Each public function against a plain version, on inputs that are given in every way.
#include <cmath>
#include <numeric>

#include "tests/src/library_support.hpp"

namespace rankwise::testing {
namespace {

/// Of the values that are not NaN.
double lower_percentile(std::vector<double> values, double percent) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  return values[static_cast<size_t>(static_cast<double>(values.size() - 1) * percent / 100)];
}

template <class T>
std::vector<double> column_of(const Rows<T>& rows, int64_t column) {
  std::vector<double> values(rows.count);
  for (int64_t row = 0; row < rows.count; ++row) values[row] = rows.at(row, column);
  return values;
}

PercentileOptions quartiles() { return {{25, 50, 100}, PercentileMethod::lower}; }

TEST_P(LibraryOnRanks, Percentiles) {
  for (const auto& [count, width] : {std::pair(7, 1), {31, 257}, {70'001, 2}}) {
    auto rows = Rows<float>::random(count, width, 1000);
    rows.cells.front() = std::nanf("");
    std::vector<double> expected;
    for (const double percent : quartiles().percents) {
      for (int64_t column = 0; column < width; ++column)
        expected.push_back(lower_percentile(column_of(rows, column), percent));
    }
    std::vector<int64_t> counts(width, count);
    --counts.front();
    for_each_way([&] {
      for (const auto memory : {std::optional<int64_t>(), {400'000}}) {
        const PercentileResult found = percentiles(library(memory), give(rows), quartiles());
        EXPECT_EQ(found.percentiles.shape(), (Shape{3, rows.width}));
        EXPECT_EQ(found.percentiles.location(), location());
        EXPECT_EQ(found.percentiles.to_vector<double>(), expected);
        EXPECT_EQ(found.count.to_vector<int64_t>(), counts);
      }
    });
  }
}

TEST_P(LibraryOnRanks, RowsOfSeveralAxesLeaveOutGhostCells) {
  // [z][y][x][component], of which the rank has a block of its own size inside a border of -1.
  const auto block_of = [](int64_t rank) { return Shape{3 + rank, 5, 7 - rank}; };
  std::vector<int16_t> expected;
  std::vector<int16_t> cells(size_t{10} * 10 * 10 * 2, -1);
  Range own_rows;
  for (int rank = 0; rank < world().size(); ++rank) {
    if (rank == world().rank()) own_rows = Range{0, volume(block_of(rank))}.shifted(std::ssize(expected) / 2);
    for (int64_t row = 0; row < 2 * volume(block_of(rank)); ++row) {
      const Shape cell = cell_at(whole(block_of(rank)), row / 2);
      expected.push_back(static_cast<int16_t>(expected.size()));
      if (rank == world().rank())
        cells[222 + cell[0] * 200 + cell[1] * 20 + cell[2] * 2 + row % 2] = expected.back();
    }
  }
  std::vector<int64_t> numbers(2 * own_rows.size());
  for (int64_t cell = 0; cell < std::ssize(numbers); ++cell) numbers[cell] = own_rows.begin + cell / 2;
  for_each_way([&] {
    View view(place(cells) + 222, with_axis<int64_t>(block_of(world().rank()), 3, 2), location());
    view.strides = {200, 20, 2, 1};
    view.row_axes = 3;
    const SortResult found = sort(library(), view, {.indices = true});
    EXPECT_EQ(found.sorted.to_vector<int16_t>(), (Rows<int16_t>{0, 2, expected}.slice(own_rows)));
    EXPECT_EQ(found.indices.to_vector<int64_t>(), numbers);
  });
}

TEST_P(LibraryOnRanks, SortReturnsAsManyRowsAsItWasGiven) {
  for (const auto& [count, width] : {std::pair(0, 2), {2, 1}, {101, 33}, {20'000, 1}}) {
    const auto rows = Rows<int32_t>::random(count, width, 50);
    Rows<int32_t> sorted{count, width};
    Rows<int64_t> indices{count, width};
    for (int64_t column = 0; column < width; ++column) {
      std::vector<int64_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, std::greater(), [&](int64_t row) { return rows.at(row, column); });
      for (int64_t row = 0; row < rows.count; ++row) {
        sorted.cells[row * width + column] = rows.at(order[row], column);
        indices.cells[row * width + column] = order[row];
      }
    }
    for_each_way([&] {
      const SortResult found = sort(library(), give(rows), {.descending = true, .indices = true});
      EXPECT_EQ(found.sorted.to_vector<int32_t>(), sorted.slice(own(rows.count)));
      EXPECT_EQ(found.indices.to_vector<int64_t>(), indices.slice(own(rows.count)));
    });
  }
}

TEST_P(LibraryOnRanks, SortSpreadsALongColumn) {
  const auto rows = Rows<uint8_t>::random(1 << 20, 1, 256);
  Rows<uint8_t> sorted = rows;
  auto next = sorted.cells.begin();
  std::array<int64_t, 256> counts{};
  for (const uint8_t cell : rows.cells) ++counts[cell];
  for (int value = 0; value < 256; ++value) next = std::fill_n(next, counts[value], value);
  EXPECT_TRUE(sort(library(), give(rows, true)).sorted.to_vector<uint8_t>() == sorted.slice(own(rows.count)));
}

TEST_P(LibraryOnRanks, Groups) {
  const auto values = Rows<int16_t>::random(3000, 2, 1000);
  auto zones = Rows<double>::random(3000, 1, 9, 1);
  const auto hours = Rows<uint8_t>::random(3000, 1, 5, 2);
  zones.cells[17] = std::nan("");
  for (const bool has_hours : {false, true}) {
    std::map<std::pair<double, uint8_t>, std::vector<int64_t>> members;
    for (int64_t row = 0; row < values.count; ++row) {
      if (row != 17) members[{zones.cells[row], has_hours ? hours.cells[row] : 0}].push_back(row);
    }
    std::vector<double> zone_keys;
    std::vector<uint8_t> hour_keys;
    std::vector<int64_t> sums;
    std::vector<int64_t> lowest_rows;
    std::vector<double> medians;
    for (const auto& [key, rows] : members) {
      zone_keys.push_back(key.first);
      hour_keys.push_back(key.second);
      for (int64_t column = 0; column < 2; ++column) {
        std::vector<double> own_values;
        for (const int64_t row : rows) own_values.push_back(values.at(row, column));
        sums.push_back(static_cast<int64_t>(std::reduce(own_values.begin(), own_values.end())));
        lowest_rows.push_back(rows[std::ranges::min_element(own_values) - own_values.begin()]);
        medians.push_back(lower_percentile(own_values, 50));
      }
    }
    for_each_way([&] {
      std::vector<Input> by{give(zones, true)};
      if (has_hours) by.push_back(give(hours, true));
      const GroupResult found =
          group_by(library(), give(values), by, {{Statistic::sum, Statistic::argmin, Statistic::sum}});
      const PercentileResult middle =
          percentiles(library(), give(values), by, {{50}, PercentileMethod::lower});
      for (const std::vector<Tensor>& keys : {found.keys, middle.keys}) {
        EXPECT_EQ(keys.front().to_vector<double>(), zone_keys);
        EXPECT_TRUE(!has_hours || keys.back().to_vector<uint8_t>() == hour_keys);
      }
      EXPECT_EQ(found.stats.at(Statistic::sum).to_vector<int64_t>(), sums);
      EXPECT_EQ(found.stats.at(Statistic::argmin).to_vector<int64_t>(), lowest_rows);
      EXPECT_EQ(middle.percentiles.shape(), (Shape{1, std::ssize(members), 2}));
      EXPECT_EQ(middle.percentiles.to_vector<double>(), medians);
    });
  }
}

TEST_P(LibraryOnRanks, AnIntegerCanStandForAMissingOne) {
  const Rows<int8_t> rows{5, 1, {-1, 4, -1, 2, -128}};
  View view = std::get<View>(give(rows, true));
  view.missing = -1;
  const GroupResult found = group_by(library(), view, {view});
  EXPECT_EQ(found.keys.front().to_vector<int8_t>(), (std::vector<int8_t>{-128, 2, 4}));
  EXPECT_EQ(percentiles(library(), view, {{50}}).percentiles.to_vector<double>(), std::vector{2.0});

  View none = std::get<View>(give(Rows<int8_t>{5, 1}, true));
  none.missing = 0;
  EXPECT_EQ(group_by(library(), view, {none}).stats.at(Statistic::min).shape(), Shape{0});
  EXPECT_EQ(percentiles(library(), view, {none}, {{50}}).percentiles.shape(), (Shape{1, 0}));
}

TEST_P(LibraryOnRanks, OnePathAndTheTotalsOfItsSource) {
  const std::vector from{0, 1, 0, 2};
  const std::vector to{1, 2, 2, 3};
  const std::vector weights{0.5, 0.25, 1., 2.};
  for (const PathMethod method : {PathMethod::dense, PathMethod::sparse}) {
    const PathResult found =
        shortest_paths(library(), {5, from, to, weights}, {.method = method, .path = {{0, 3}}});
    EXPECT_EQ(found.path.vertices, (std::vector<int64_t>{0, 1, 2, 3}));
    EXPECT_EQ(found.path.distances, (std::vector{0.0, 0.5, 0.75, 2.75}));
    EXPECT_EQ(std::tuple(found.totals.pairs, found.totals.distance_sum, found.totals.diameter),
              std::tuple(3, 4, 2.75));
    EXPECT_TRUE(
        shortest_paths(library(), {5, from, to}, {.method = method, .path = {{0, 4}}}).path.vertices.empty());
  }
}

TEST_P(LibraryOnRanks, ShortestPaths) {
  constexpr int64_t vertices = 40;
  const auto from = Rows<int32_t>::random(70, 1, vertices, 1);
  const auto to = Rows<uint8_t>::random(70, 1, vertices, 2);
  auto weights = Rows<float>::random(70, 1, 9, 3);
  for (float& weight : weights.cells) weight = (weight + 1) / 4;
  Rows<double> matrix{vertices, vertices, std::vector(vertices * vertices, HUGE_VAL)};
  for (int64_t edge = 0; edge < from.count; ++edge) {
    double& cell = matrix.cells[from.cells[edge] * vertices + to.cells[edge]];
    cell = std::min<double>(cell, weights.cells[edge]);
  }
  Rows<double> closed = matrix;
  for (int64_t cell = 0; cell < vertices * vertices; ++cell) {
    const int64_t row = cell / vertices;
    closed.cells[cell] =
        cell % vertices == row ? 0 : std::min(matrix.cells[cell], matrix.at(cell % vertices, row));
  }
  for (int64_t via = 0; via < vertices; ++via) {
    for (int64_t cell = 0; cell < vertices * vertices; ++cell)
      closed.cells[cell] =
          std::min(closed.cells[cell], closed.at(cell / vertices, via) + closed.at(via, cell % vertices));
  }

  const auto check = [&](const PathResult& found, const PathOptions& asked) {
    std::vector<double> distances;
    std::vector<int64_t> reachable;
    for (const int64_t source : found.sources) {
      const std::vector<double> row = closed.slice({source, source + 1});
      if (!asked.summary) distances.insert(distances.end(), row.begin(), row.end());
      reachable.push_back(vertices - 1 - std::ranges::count(row, HUGE_VAL));
    }
    std::vector<int64_t> all(vertices);
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(world().all_gather_joined(found.sources), asked.sources.value_or(all));
    EXPECT_EQ(found.distances.to_vector<double>(), distances);
    EXPECT_EQ(found.reachable.to_vector<int64_t>(), reachable);
    const std::vector<int32_t> before = found.predecessors.to_vector<int32_t>();
    ASSERT_EQ(before.size(), asked.predecessors ? distances.size() : 0);
    for (int64_t cell = 0; cell < std::ssize(before); ++cell) {
      const int64_t end = cell % vertices;
      if (distances[cell] == 0 || distances[cell] == HUGE_VAL) {
        EXPECT_EQ(before[cell], -9999);
      } else {
        EXPECT_EQ(distances[cell - end + before[cell]] +
                      std::min(matrix.at(before[cell], end), matrix.at(end, before[cell])),
                  distances[cell]);
      }
    }
  };
  for_each_way([&] {
    for (const PathMethod method : {PathMethod::dense, PathMethod::sparse}) {
      for (const PathOptions& asked :
           {PathOptions{.method = method, .undirected = true, .predecessors = true},
            {.method = method, .undirected = true, .sources = {{39, 2, 17}}},
            {.method = method, .undirected = true, .summary = true}}) {
        check(shortest_paths(library(), give_some(matrix, {0, vertices}), asked), asked);
        const auto all_of = [&](const auto& column) { return give_some(column, {0, 70}, true); };
        check(shortest_paths(library(), Edges{vertices, all_of(from), all_of(to), all_of(weights)}, asked),
              asked);
      }
    }
  });
}

TEST_P(LibraryOnRanks, SourcesKeepTheirOrderWhicheverRanksHaveThem) {
  constexpr int vertices = 300;
  std::vector<int> from(vertices - 1);
  std::vector<int> to(vertices - 1);
  std::iota(from.begin(), from.end(), 0);
  std::iota(to.begin(), to.end(), 1);
  const std::vector<int64_t> sources{299, 0, 298, 1, 150};
  const PathResult found = shortest_paths(
      library(), Edges{vertices, from, to},
      {.method = PathMethod::dense, .undirected = true, .sources = sources, .predecessors = true});
  std::vector<double> distances;
  std::vector<int32_t> before;
  for (const int64_t source : sources) {
    for (int vertex = 0; vertex < vertices; ++vertex) {
      distances.push_back(static_cast<double>(std::abs(vertex - source)));
      before.push_back(vertex == source ? -9999 : vertex < source ? vertex + 1 : vertex - 1);
    }
  }
  EXPECT_EQ(world().all_gather_joined(found.sources), sources);
  EXPECT_EQ(world().all_gather_joined(found.distances.to_vector<double>()), distances);
  EXPECT_EQ(world().all_gather_joined(found.predecessors.to_vector<int32_t>()), before);
  EXPECT_EQ(world().all_gather_joined(found.eccentricity.to_vector<double>()),
            (std::vector<double>{299, 299, 298, 298, 150}));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Each, LibraryOnRanks, each_transport(), machine_name);

}  // namespace rankwise::testing
