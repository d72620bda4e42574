#include "kernels/climate/pools.hpp"

#include "kernels/runtime/loops.hpp"

namespace rankwise::climate {
namespace {

template <class Storage>
struct GatherCell {
  Columns values;
  Span<const int64_t> rows;
  Matrix<Storage> gathered;

  RANKWISE_PORTABLE void operator()(int64_t index, int64_t column) const {
    gathered(index, column) = values.top_of<Storage>(column)[rows[index] * values.inner];
  }
};

struct StretchCell {
  Matrix<double> percentiles;
  Matrix<double> thresholds;

  RANKWISE_PORTABLE void operator()(int64_t day, int64_t column) const {
    const Stretch from = Stretch::of(day, thresholds.rows());
    const double level = from.between(percentiles(from.pool, column), percentiles(from.next(), column));
    // NOLINTNEXTLINE(misc-redundant-expression): the devices' own NaNs differ
    thresholds(day, column) = level == level ? level : std::numeric_limits<double>::quiet_NaN();
  }
};

}  // namespace

void gather_rows(Stream& stream, const Columns& values, Span<const int64_t> rows, const Block& gathered) {
  StorageTypes::visit(values.format.storage_type(), [&]<class Storage>(Storage) {
    for_each_cell(stream, rows.size(), values.count(),
                  GatherCell<Storage>{values, rows, gathered.as<Storage>()});
  });
}

void stretch_thresholds(Stream& stream, Matrix<double> percentiles, Matrix<double> thresholds) {
  for_each_cell(stream, thresholds.rows(), thresholds.columns(), StretchCell{percentiles, thresholds});
}

}  // namespace rankwise::climate
