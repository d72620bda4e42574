#include "kernels/knn/bounds.hpp"

#include "kernels/runtime/loops.hpp"

namespace rankwise::knn {
namespace {

// Bytes reach 127, which leaves room for rows a third farther out than nine in ten are.
constexpr double usual_reach_in_bytes = 96;
// Bytes are too coarse if a usual coordinate would lie within so many of them from the centre.
constexpr double fewest_usual_bytes = 3;
// With fewer coordinates a CPU gains too little from short codes.
constexpr int64_t least_width_for_integers = 48;

struct Sample {
  Search search;
  Shuffle shuffle;
  Span<double> stretches;

  RANKWISE_PORTABLE double stored(int64_t index, int64_t axis) const {
    const double value = search.data(shuffle(index), axis);
    return search.allows(value) ? value : 0;
  }
  RANKWISE_PORTABLE double operator()(int64_t index, int64_t axis) const {
    return stored(index, axis) * (search.metric == Metric::cosine ? stretches[index] : 1);
  }
};

struct StretchSample {
  Sample sample;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    Size size;
    for (int64_t axis = 0; axis < sample.search.width(); ++axis) size.add(sample.stored(index, axis));
    sample.stretches[index] = size.to_unit_length();
  }
};

/// The one sampled row that has the median of an axis writes it. Outliers would drag a mean away.
struct FindMedians {
  Sample sample;
  Span<double> centre;

  RANKWISE_PORTABLE void operator()(int64_t index, int64_t axis) const {
    const double own = sample(index, axis);
    int64_t below = 0;
    for (int64_t other = 0; other < sample.stretches.size(); ++other) {
      const double value = sample(other, axis);
      if (value < own || (value == own && other < index)) ++below;
    }
    if (below == sample.stretches.size() / 2) centre[axis] = own;
  }
};

struct Reach {
  double largest = 0;
  /// Of the coordinates that are off the centre.
  int64_t count = 0;
  int64_t exponents = 0;

  RANKWISE_PORTABLE void merge(const Reach& other) {
    *this = {fmax(largest, other.largest), count + other.count, exponents + other.exponents};
  }
};

struct FindReach {
  Sample sample;
  Span<double> centre;

  RANKWISE_PORTABLE void operator()(Reach& reach, int64_t index, int64_t axis) const {
    if (const double gap = fabs(sample(index, axis) - centre[axis]); gap > 0)
      reach.merge({gap, 1, ilogb(gap)});
  }
};

}  // namespace

FittedFrame::FittedFrame(Device& device, const Search& search)
    : centre_(device, search.width()), frame_{search.metric, search.width(), centre_.span().address(), 1} {
  Stream& stream = device.stream();
  const int64_t count = std::min(search.data.rows, int64_t{sampled_rows});
  const Buffer<double> stretches(device, count);
  const Sample sample{search, Shuffle(search.data.rows), stretches.span()};
  if (search.metric == Metric::cosine) for_each_index(stream, count, StretchSample{sample});
  if (search.metric == Metric::dot) {
    stream.zero(centre_.span().as<std::byte>());
  } else {
    for_each_cell(stream, count, search.width(), FindMedians{sample, centre_.span()});
  }
  const Buffer<Reach> found(device, count);
  reduce_rows(stream, found.span(), search.width(), FindReach{sample, centre_.span()});
  std::vector<double> reaches;
  Reach all;
  for (const Reach& reach : stream.download(found.span())) {
    if (reach.count > 0) reaches.push_back(reach.largest);
    all.merge(reach);
  }
  frame_.is_coarse =
      device.is_gpu() || (uses_products(search.metric) && search.width() >= least_width_for_integers);
  if (reaches.empty()) return;
  std::ranges::sort(reaches);
  const double median = reaches[reaches.size() / 2];
  const double usual = std::min(reaches[reaches.size() * 9 / 10], 4 * median);
  frame_.scale =
      uses_products(search.metric) ? scale_to_one(usual) : bounded_scale(usual_reach_in_bytes / usual);
  const double geometric_mean =
      std::exp2(static_cast<double>(all.exponents) / static_cast<double>(all.count) + 0.5);
  if (!uses_products(search.metric) && geometric_mean * frame_.scale < fewest_usual_bytes)
    frame_.is_coarse = false;
}

}  // namespace rankwise::knn
