// Cuts a text file at the ends of records, so that ranks and threads can each read a stretch.
#pragma once

#include "src/io/text/records.hpp"

namespace rankwise::io {

/// Collective. At least one stretch, and at most one for each worker. They follow one another from `from`,
/// where a record starts, to the end. Compressed or decoded text is one stretch, since it cannot be entered
/// midway.
std::vector<Stretch> cut_into_stretches(const TextFile& file, const Dialect& dialect, Position from,
                                        int64_t least_bytes = 0);

/// Collective. The same without reading the text, on the guess that no cut falls within quotes. All but the
/// first start at `guessed_line`. The guess is right if the records of each end where the next starts. Only
/// this rank's are set.
std::vector<Stretch> guess_stretches(const TextFile& file, Position from, int64_t least_bytes);
inline constexpr int64_t guessed_line = 2;

}  // namespace rankwise::io
