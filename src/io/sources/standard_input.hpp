// `-` as a file.
#pragma once

#include "src/io/sources/read_team.hpp"

namespace rankwise::io {

inline constexpr const char* spooled_input_path = "/dev/stdin";

inline bool names_standard_input(std::string_view source) {
  return source == "-" || source.starts_with("-:");
}

/// Collective. Text is read more than once, and by all ranks, so each copies the root's standard input to a
/// scratch file, and makes that its own.
void spool_standard_input(const ReadTeam& team);

}  // namespace rankwise::io
