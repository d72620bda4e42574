#include "kernels/knn/float_codes.hpp"

#include "kernels/runtime/indexing.hpp"

namespace rankwise::knn::cpu {
namespace {

constexpr double typical_float_residual = 0x1p-24;
constexpr double largest_float_code = 0x1p60;

}  // namespace

FloatCodes::FloatCodes(Device& device, const Frame& frame, int64_t count, bool are_queries)
    : frame_(frame),
      are_queries_(are_queries),
      group_(are_queries ? query_group : row_group),
      codes_(device, round_up(count, group_) * frame.width),
      lows_(device, round_up(count, group_)),
      margins_(device, count) {
  const Range last_group{lows_.span().size() - group_, lows_.span().size()};
  std::fill_n(&codes_.span()[last_group.begin * frame.width], group_ * frame.width, 0);
  std::fill_n(&lows_.span()[last_group.begin], group_, std::nanf(""));
}

template <class T>
void FloatCodes::encode(int64_t position, const T* point) {
  float* const codes = &codes_.span()[position / group_ * group_ * frame_.width + position % group_];
  Size size;
  for (int64_t axis = 0; frame_.sizes(are_queries_) && axis < frame_.width; ++axis) size.add(point[axis]);
  const double stretch = frame_.stretch(are_queries_, size);
  Rounding rounding;
  for (int64_t axis = 0; axis < frame_.width; ++axis) {
    const double place = (point[axis] * stretch - frame_.centre[axis]) * frame_.scale;
    const double kept = std::clamp(place, -largest_float_code, largest_float_code);
    codes[axis * group_] = static_cast<float>(kept);
    rounding.add(frame_.metric, place, kept, codes[axis * group_]);
  }
  if (frame_.is_far(are_queries_, rounding)) {
    for (int64_t axis = 0; axis < frame_.width; ++axis) codes[axis * group_] = 0;
  }
  margins_.span()[position] = frame_.margins(are_queries_, size, rounding, typical_float_residual);
  lows_.span()[position] = margins(position).low;
}

FloatCodes FloatCodes::of_rows(Device& device, const Search& search, const Frame& frame, Shuffle shuffle) {
  FloatCodes codes(device, frame, search.data.rows, false);
#pragma omp parallel for num_threads(device.stream().threads())
  for (int64_t position = 0; position < search.data.rows; ++position) {
    search.inspect(shuffle(position));
    search.data.with_row(shuffle(position), [&](const auto* point) { codes.encode(position, point); });
  }
  return codes;
}

FloatCodes FloatCodes::of_queries(Device& device, const Search& search, const Frame& frame) {
  FloatCodes codes(device, frame, search.queries.rows(), true);
#pragma omp parallel for num_threads(device.stream().threads())
  for (int64_t query = 0; query < search.queries.rows(); ++query) codes.encode(query, search.query(query));
  return codes;
}

}  // namespace rankwise::knn::cpu
