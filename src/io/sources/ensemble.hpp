// The arrays of a pattern's files, stacked along a new first axis.
#pragma once

#include "src/io/sources/joined_array.hpp"

namespace rankwise::io {

/// Each is first cut to the options' period, if it has dates. Refuses members whose coordinates differ, but
/// for scalar ones.
ArrayPointer ensemble_array(const Source& source, const OpenFile& open, const ReadOptions& options);

}  // namespace rankwise::io
