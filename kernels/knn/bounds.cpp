#include "kernels/knn/bounds.hpp"

#include "kernels/runtime/loops.hpp"

namespace rankwise::knn {
namespace {

// Bytes reach 127, which leaves room for rows a third farther out than nine in ten are.
constexpr double usual_reach_in_bytes = 96;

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
  RANKWISE_PORTABLE void merge(const Reach& other) { largest = fmax(largest, other.largest); }
};

struct FindReach {
  Sample sample;
  Span<double> centre;

  RANKWISE_PORTABLE void operator()(Reach& reach, int64_t index, int64_t axis) const {
    reach.merge({fabs(sample(index, axis) - centre[axis])});
  }
};

}  // namespace

FittedFrame::FittedFrame(Device& device, const Search& search, Shuffle shuffle)
    : centre_(device, search.width()), frame_{search.metric, search.width(), centre_.span().address(), 1} {
  Stream& stream = device.stream();
  const int64_t count = std::min(search.data.rows, int64_t{sampled_rows});
  const Buffer<double> stretches(device, count);
  const Sample sample{search, shuffle, stretches.span()};
  if (search.metric == Metric::cosine) for_each_index(stream, count, StretchSample{sample});
  if (search.metric == Metric::dot) {
    stream.zero(centre_.span().as<std::byte>());
  } else {
    for_each_cell(stream, count, search.width(), FindMedians{sample, centre_.span()});
  }
  const Buffer<Reach> found(device, count);
  reduce_rows(stream, found.span(), search.width(), FindReach{sample, centre_.span()});
  std::vector<double> reaches = stream.download(found.span().as<double>());
  std::erase(reaches, 0.0);
  if (reaches.empty()) return;
  std::ranges::sort(reaches);
  const double median = reaches[reaches.size() / 2];
  const double usual = std::min(reaches[reaches.size() * 9 / 10], 4 * median);
  frame_.scale =
      uses_products(search.metric) ? scale_to_one(usual) : bounded_scale(usual_reach_in_bytes / usual);
}

}  // namespace rankwise::knn
