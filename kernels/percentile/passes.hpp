// The small passes around selection and sorting.
#pragma once

#include "kernels/percentile/select.hpp"

namespace rankwise::percentile {

/// Row s of `sample` gets, for every column, the key of one row from s * stride up to (s + 1) * stride.
/// Past the end of a column it gets the last key.
void take_sample(Stream& stream, const Columns& columns, int64_t stride, const Block& sample);

/// `found` is for `targets`, of the kind `percentiles`, and `percentiles` is [quantile][column].
/// A column without values gives NaN.
void interpolate_percentiles(Stream& stream, const Selection& found, const Targets& targets,
                             const KeyFormat& format, Packing packing, Matrix<double> percentiles);

/// Each row of `indices` counts up from `first`.
void number_rows(Stream& stream, Matrix<int64_t> indices, int64_t first);

/// For each of `keys`, the range of its equals in the only row of `sorted`.
void find_equals(Stream& stream, const Block& sorted, Span<const uint64_t> keys, Span<Range> equals);

}  // namespace rankwise::percentile
