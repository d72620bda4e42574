#include "src/knn/borders.hpp"

#include <numeric>

#include "kernels/primitives/random.hpp"
#include "src/knn/lists.hpp"

namespace rankwise::knn {
namespace {

/// With the most, the regions' sizes vary by about 2%.
int64_t sampled_rows(int ranks, int64_t shard_rows) {
  return std::min(shard_rows, std::clamp<int64_t>((1 << 18) / ranks, 512, 2048));
}

/// Halves some regions across the axis along which their part of the sample is longest.
struct Cutter {
  const std::vector<double>& sample;
  int64_t width;
  std::vector<Border> borders;
  std::vector<double> boxes;

  /// Every one of `regions` has their common box so far.
  void cut(Range regions, std::span<int64_t> rows) {  // NOLINT(misc-no-recursion): by halves
    if (regions.size() == 1) return;
    const int64_t middle = (regions.begin + regions.end) / 2;
    const int64_t axis = longest_axis(rows);
    const auto position = [&](int64_t row) { return Position{sample[row * width + axis], mix_bits(row)}; };
    const int64_t below = std::ssize(rows) * (middle - regions.begin) / regions.size();
    std::nth_element(rows.begin(), rows.begin() + below, rows.end(),
                     [&](int64_t a, int64_t b) { return position(a) < position(b); });
    const Position border = position(rows[below]);
    borders[middle - 1] = {axis, border};
    for (int64_t region = regions.begin; region < regions.end; ++region)
      boxes[(2 * region + (region < middle ? 1 : 0)) * width + axis] = border.coordinate;
    cut({regions.begin, middle}, rows.first(below));
    cut({middle, regions.end}, rows.subspan(below));
  }

  /// Between the tenth and the ninetieth percentile of a few rows, so that outliers do not decide.
  int64_t longest_axis(std::span<const int64_t> rows) const {
    std::vector<double> extents(width);
    for (int64_t axis = 0; axis < width; ++axis) {
      std::array<double, 101> values{};
      for (size_t index = 0; index < values.size(); ++index)
        values[index] = sample[rows[index * rows.size() / values.size()] * width + axis];
      std::ranges::sort(values);
      extents[axis] = values[90] - values[10];
    }
    return std::ranges::max_element(extents) - extents.begin();
  }
};

}  // namespace

Borders::Borders(const JobContext& context, Points shard, double largest, Lifetime lifetime)
    : ranks_(context.world.size()), largest_(largest) {
  const int64_t width = shard.width;
  const Lists<double> own(context.device, sampled_rows(ranks_, shard.rows), width);
  sample_points(context.stream(), shard, largest, own.all());
  const std::vector<double> sample =
      context.world.all_gather_joined(context.stream().download(own.block().bytes().as<double>()));

  Cutter cutter{sample, width, std::vector<Border>(ranks_ - 1), {}};
  for (int rank = 0; rank < ranks_; ++rank) {
    for (const double side : {-HUGE_VAL, HUGE_VAL}) cutter.boxes.insert(cutter.boxes.end(), width, side);
  }
  std::vector<int64_t> rows(sample.size() / width);
  std::iota(rows.begin(), rows.end(), 0);
  cutter.cut({0, ranks_}, rows);
  borders_ = {context.device, cutter.borders, lifetime};
  boxes_ = {context.device, cutter.boxes, lifetime};
}

int64_t Borders::bytes(int ranks, int64_t shard_rows, int64_t width) {
  return (sampled_rows(ranks, shard_rows) + int64_t{2} * ranks) * width * int64_t{sizeof(double)} +
         ranks * int64_t{sizeof(Border)};
}

}  // namespace rankwise::knn
