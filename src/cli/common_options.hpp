// The options that commands share.
#pragma once

#include "src/cli/arguments.hpp"
#include "src/io/source.hpp"
#include "src/run/checkpoint.hpp"
#include "src/run/machine.hpp"

namespace rankwise::cli {

OptionGroup options_of_every_command();
MachineOptions machine_options(const Arguments& arguments);

OptionGroup options_for_long_runs();
/// None without --checkpoint.
std::optional<CheckpointOptions> checkpoint_options(const Arguments& arguments);

OptionGroup options_for_reading();
inline constexpr Option ignore_option{"ignore", "SELECTION", "leave out these columns or datasets"};
io::ReadOptions read_options(const Arguments& arguments);

inline constexpr const char* source_help =
    "SOURCE is an HDF5, netCDF-4 or .npy file, a set of vectors, or a table in text or ARFF. FILE:SELECTION\n"
    "picks a dataset, several of one axis to stand side by side, or columns by name, position or range.\n";

}  // namespace rankwise::cli
