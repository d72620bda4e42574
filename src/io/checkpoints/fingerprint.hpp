// Checksums that are the same however the rows are shared out over ranks.
#pragma once

#include <span>

#include "src/io/graphs/graph.hpp"
#include "src/io/sources/key_arrays.hpp"

namespace rankwise::io {

/// The sum modulo 2^64 of each row's XXH3, seeded with the row's number.
uint64_t checksum_of_rows(const void* rows, Range numbers, int64_t row_bytes);

/// Collective. The checksum of all rows from that of each rank's.
uint64_t join_checksums(World& world, uint64_t own);

// One short line that tells an input from any other, whatever its file is called. Those that take a team
// are collective.
std::string fingerprint(const ReadTeam& team, Array& array);
std::string fingerprint(const ReadTeam& team, const KeyArray& keys);
std::string fingerprint(const ReadTeam& team, const Graph& graph);
std::string fingerprint(std::span<const int64_t> numbers);

}  // namespace rankwise::io
