// From the words of a command line to the command that they name.
#pragma once

#include <string>
#include <vector>

#include "comm/world.hpp"

namespace rankwise::cli {

using Words = std::vector<std::string>;

/// Of the command, or else of the program.
std::string help_text(const Words& words);

/// Collective.
void run_command(World& world, const Words& words);

}  // namespace rankwise::cli
