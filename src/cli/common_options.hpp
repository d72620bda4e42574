// The options that commands share.
#pragma once

#include "src/cli/arguments.hpp"
#include "src/io/source.hpp"
#include "src/run/machine.hpp"

namespace rankwise::cli {

OptionGroup options_of_every_command();
MachineOptions machine_options(const Arguments& arguments);

OptionGroup options_for_reading();
inline constexpr Option ignore_option{"ignore", "SELECTION", "leave out these columns or datasets"};
io::ReadOptions read_options(const Arguments& arguments);

}  // namespace rankwise::cli
