#include "src/knn/column_survey.hpp"

#include <bit>
#include <set>

#include "comm/partition.hpp"
#include "kernels/group/variance.hpp"
#include "kernels/primitives/points.hpp"

namespace rankwise::knn {
namespace {

constexpr int64_t cells_surveyed_at_once = 1 << 21;

/// Exact sums of any float64 and of their squares.
struct ColumnSums {
  static constexpr group::Digits digits{-34, 68};

  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  std::array<int64_t, digits.count> sum{};
  std::array<int64_t, digits.of_squares().count> squares{};

  void add(double value, bool with_sums) {
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
    if (!with_sums) return;
    const auto term = group::Term::of(std::bit_cast<uint64_t>(value), ElementType::Kind::real);
    const auto square = group::Square::of(term, digits);
    const int64_t sign = term.is_negative ? -1 : 1;
    for (int index = 0; index < 3; ++index) sum[term.first_limb(digits) + index] += sign * term.digit(index);
    for (int index = 0; index < group::Square::digits; ++index)
      squares[square.first_limb + index] += square.digit(index);
  }

  void merge(const ColumnSums& other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
    group::add_and_carry(sum.data(), digits, other.sum.data(), digits);
    group::add_and_carry(squares.data(), digits.of_squares(), other.squares.data(), digits.of_squares());
  }

  ColumnFigures figures(int64_t rows) const {
    return {lowest + 0, highest + 0, group::rounded_sum(sum.data(), digits) / static_cast<double>(rows),
            group::spread_of(sum.data(), squares.data(), digits, rows, 0).deviation};
  }
};

/// Collective. Each rank adds up a share of the columns.
std::vector<ColumnFigures> figures_of_ranks(World& world, const std::vector<ColumnSums>& own, int64_t rows) {
  const Partition shares(std::ssize(own), world.size());
  std::vector<std::vector<ColumnSums>> sends(world.size());
  for (int rank = 0; rank < world.size(); ++rank)
    sends[rank].assign(own.begin() + shares.share(rank).begin, own.begin() + shares.share(rank).end);
  const auto received = world.all_to_all(sends);
  std::vector<ColumnFigures> figures;
  for (size_t column = 0; column < received.front().size(); ++column) {
    ColumnSums all;
    for (const auto& of_rank : received) all.merge(of_rank[column]);
    figures.push_back(all.figures(rows));
  }
  return world.all_gather_joined(figures);
}

}  // namespace

ColumnSurvey ColumnSurvey::of(Session& session, Array& points, const std::vector<bool>& is_categorical,
                              Scaling scale) {
  World& world = session.world();
  const auto phase = world.timings().during(Phase::read);
  const Array::Description& array = points.description();
  const int64_t columns = array.shape[1];
  const Range own = array.shards.empty() ? Partition(array.shape[0], world.size()).share(world.rank())
                                         : array.shards[world.rank()];
  std::vector<ColumnSums> sums(columns);
  std::vector<std::set<double>> values(columns);
  std::vector<std::byte> stored;
  // Threads take columns, and of a narrow array also stretches of its rows.
  const int64_t stretches = ceil_div(int64_t{4} * session.threads(), columns);
  for (const Range rows : own.pieces(ceil_div(cells_surveyed_at_once, columns))) {
    stored.resize(rows.size() * columns * array.type.bytes);
    points.read({rows, {0, columns}}, stored.data(), session.threads());
    const Points piece{stored.data(), array.type, rows.size(), columns};
#pragma omp parallel for num_threads(session.threads()) schedule(dynamic)
    for (int64_t task = 0; task < stretches * columns; ++task) {
      const int64_t column = task % columns;
      const int64_t stretch = task / columns;
      const bool has_categories = is_categorical[column];
      ColumnSums part;
      std::set<double> seen;
      for (int64_t row = piece.rows * stretch / stretches; row < piece.rows * (stretch + 1) / stretches;
           ++row) {
        const double value = piece(row, column);
        if (!std::isfinite(value)) continue;
        has_categories ? void(seen.insert(value)) : part.add(value, scale == Scaling::standard);
      }
#pragma omp critical
      {
        sums[column].merge(part);
        values[column].merge(seen);
      }
    }
    world.refuse_if_cancelled();
  }

  ColumnSurvey survey{figures_of_ranks(world, sums, array.shape[0]),
                      std::vector<std::vector<double>>(columns)};
  for (int64_t column = 0; column < columns; ++column) {
    if (!is_categorical[column]) continue;
    const std::vector<double> all =
        world.all_gather_joined(std::vector(values[column].begin(), values[column].end()));
    values[column].insert(all.begin(), all.end());
    survey.categories[column].assign(values[column].begin(), values[column].end());
  }
  return survey;
}

}  // namespace rankwise::knn
