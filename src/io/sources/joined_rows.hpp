// The row axis of several files as one: the order of the files, and their coordinate.
#pragma once

#include "src/core/base/array.hpp"

namespace rankwise::io {

struct FileRows {
  std::string label;
  Axis axis;
};

/// The files in the order of their times, or as they come without those. Refuses times that overlap within
/// `period` or cannot be compared, and files that all have one coordinate.
std::vector<int64_t> order_of_files(const std::vector<FileRows>& files, const Period& period);

/// Times are counted in the finest of their units, from the origin of the first file. None if the files'
/// coordinates cannot be put end to end.
std::optional<Coordinate> joined_coordinate(const std::vector<FileRows>& files,
                                            const std::vector<int64_t>& order);

/// How every refusal of files that do not belong together ends.
inline constexpr const char* join_remedy =
    "narrow the pattern, or give --pair position to join them all the same";

}  // namespace rankwise::io
