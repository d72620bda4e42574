#include "kernels/knn/mapping.hpp"

#include "kernels/knn/globe.hpp"
#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::knn {
namespace {

struct WidenHalf {
  const uint16_t* from;
  float* to;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    to[cell] = static_cast<float>(number_of_half(from[cell]));
  }
};

template <class T>
struct MapAxis {
  Points from;
  const MappedAxis* axes;
  bool rounds;
  Matrix<T> to;

  RANKWISE_PORTABLE bool is_category(double value, double category) const {
    return value == category || (rounds && category != rint(category) && fabs(value) < 0x1p53 &&
                                 static_cast<float>(value) == static_cast<float>(category));
  }

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const MappedAxis axis = axes[cell % to.columns()];
    const double value = from(cell / to.columns(), axis.column);
    const double mapped = axis.scale != 0          ? (value - axis.shift) / axis.scale
                          : fabs(value) < HUGE_VAL ? (is_category(value, axis.shift) ? 1 : 0)
                                                   : value;
    to.address()[cell] = static_cast<T>(mapped);
  }
};

struct MapToGlobe {
  Points from;
  Matrix<double> to;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    const bool is_place = fabs(from(row, 0)) <= 90 && fabs(from(row, 1)) < HUGE_VAL;
    const Direction north = is_place ? direction_of(from(row, 0)) : Direction{nan(""), nan("")};
    const Direction east = direction_of(is_place ? from(row, 1) : 0);
    to(row, 0) = north.cosine * east.cosine;
    to(row, 1) = north.cosine * east.sine;
    to(row, 2) = north.sine;
  }
};

}  // namespace

void widen_halves(Stream& stream, const Block& from, const Block& to) {
  for_each_index(stream, to.rows() * to.columns(),
                 WidenHalf{from.as<uint16_t>().address(), to.as<float>().address()});
}

void map_axes(Stream& stream, Points from, const MappedAxis* axes, bool rounds, const Block& to) {
  TypeSet<float, double>::visit(to.type(), [&]<class T>(T) {
    for_each_index(stream, to.rows() * to.columns(), MapAxis<T>{from, axes, rounds, to.as<T>()});
  });
}

void map_to_globe(Stream& stream, Points from, const Block& to) {
  for_each_index(stream, to.rows(), MapToGlobe{from, to.as<double>()});
}

}  // namespace rankwise::knn
