// Cuts a text file at the ends of records, so that ranks and threads can each read a stretch.
#pragma once

#include "src/io/text/records.hpp"

namespace rankwise::io {

/// Collective. At least one stretch, and at most one for each worker. They follow one another from `from`,
/// where a record starts, to the end. Compressed or decoded text is one stretch, since it cannot be entered
/// midway.
std::vector<Stretch> cut_into_stretches(const TextFile& file, const Dialect& dialect, Position from,
                                        int64_t least_bytes = 0);

}  // namespace rankwise::io
