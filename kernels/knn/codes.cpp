#include "kernels/knn/codes.hpp"

#include <cstring>

#include "kernels/runtime/indexing.hpp"

namespace rankwise::knn::cpu {
namespace {

constexpr double typical_float_residual = 0x1p-24;
// A point is so many steps long, and with their rounding under 2^15. Products then stay within int32.
constexpr double steps_per_length = 32000;
// The product of two is a normal float32.
constexpr double least_step = 0x1p-50;

}  // namespace

GroupedCodes::GroupedCodes(Device& device, const Frame& frame, int64_t count, bool are_queries)
    : frame_(frame),
      are_queries_(are_queries),
      group_(are_queries ? query_group : row_group),
      codes_(device, 4 * round_up(count, group_) * words()),
      steps_(device, round_up(count, group_)),
      lows_(device, round_up(count, group_)),
      margins_(device, count) {
  const int64_t last_group = lows_.span().size() - group_;
  std::fill_n(&codes_.span()[4 * last_group * words()], 4 * group_ * words(), std::byte{0});
  std::fill_n(&steps_.span()[last_group], group_, 0);
  std::fill_n(&lows_.span()[last_group], group_, std::nanf(""));
}

Rounding GroupedCodes::round_to_floats(const double* places, float* codes) const {
  Rounding rounding;
  for (int64_t axis = 0; axis < frame_.width; ++axis) {
    const double kept = std::clamp(places[axis], -largest_float_code, largest_float_code);
    codes[axis * group_] = static_cast<float>(kept);
    rounding.add(frame_.metric, places[axis], kept, codes[axis * group_]);
  }
  if (frame_.is_far(are_queries_, rounding)) {
    for (int64_t axis = 0; axis < frame_.width; ++axis) codes[axis * group_] = 0;
  }
  return rounding;
}

Rounding GroupedCodes::round_to_integers(double* places, int16_t* codes, float& step) const {
  const int64_t width = frame_.width;
  double norm = 0;
#pragma omp simd reduction(+ : norm)
  for (int64_t axis = 0; axis < width; ++axis) norm += places[axis] * places[axis];
  const bool is_far = frame_.is_far(are_queries_, {norm});
  step = is_far ? 1 : static_cast<float>(std::max(std::sqrt(norm) / steps_per_length, least_step));
  const double size = step;
  const double inverse = 1 / size;
  if (is_far) std::fill_n(places, width, 0);
  constexpr double leaves_no_fraction = 0x1.8p52;
  double residual = 0;
#pragma omp simd reduction(+ : residual)
  for (int64_t axis = 0; axis < width; ++axis) {
    const double code = places[axis] * inverse + leaves_no_fraction - leaves_no_fraction;
    const double gap = places[axis] - code * size;
    residual += gap * gap;
    places[axis] = code;
  }
  for (int64_t word = 0; word < words(); ++word) {
    const std::array both{static_cast<int16_t>(places[2 * word]), static_cast<int16_t>(places[2 * word + 1])};
    std::memcpy(codes + 2 * word * group_, both.data(), sizeof both);
  }
  return {norm, residual};
}

template <class T>
void GroupedCodes::encode(int64_t position, const T* point, double* places) {
  Size size;
  for (int64_t axis = 0; frame_.sizes(are_queries_) && axis < frame_.width; ++axis) size.add(point[axis]);
  const double stretch = frame_.stretch(are_queries_, size);
  const Frame frame = frame_;
#pragma omp simd
  for (int64_t axis = 0; axis < frame.width; ++axis)
    places[axis] = (point[axis] * stretch - frame.centre[axis]) * frame.scale;
  std::byte* const codes = &codes_.span()[4 * (position / group_ * group_ * words() + position % group_)];
  const Rounding rounding =
      frame.is_coarse ? round_to_integers(places, reinterpret_cast<int16_t*>(codes), steps_.span()[position])
                      : round_to_floats(places, reinterpret_cast<float*>(codes));
  const double typical_residual = frame.is_coarse
                                      ? std::sqrt(static_cast<double>(frame.width) / 12) / steps_per_length
                                      : typical_float_residual;
  margins_.span()[position] = frame.margins(are_queries_, size, rounding, typical_residual);
  lows_.span()[position] = margins(position).low;
}

GroupedCodes GroupedCodes::of_rows(Device& device, const Search& search, const Frame& frame,
                                   Shuffle shuffle) {
  GroupedCodes codes(device, frame, search.data.rows, false);
  std::vector<double> places(frame.width + 1);
#pragma omp parallel for num_threads(device.stream().threads()) firstprivate(places)
  for (int64_t position = 0; position < search.data.rows; ++position) {
    const int64_t row = shuffle(position);
    prefetch(search.data, shuffle.after(row));
    search.data.with_row(row, [&](const auto* point) { codes.encode(position, point, places.data()); });
    search.inspect(row);
    if (!search.needs(row)) codes.lows_.span()[position] = std::nanf("");
  }
  return codes;
}

GroupedCodes GroupedCodes::of_queries(Device& device, const Search& search, const Frame& frame) {
  GroupedCodes codes(device, frame, search.count(), true);
  std::vector<double> places(frame.width + 1);
#pragma omp parallel for num_threads(device.stream().threads()) firstprivate(places)
  for (int64_t query = 0; query < search.count(); ++query)
    codes.encode(query, search.query(query), places.data());
  return codes;
}

}  // namespace rankwise::knn::cpu
