// Messages to the user on standard error.
#pragma once

#include "kernels/runtime/fault.hpp"
#include "src/core/base/logger.hpp"

namespace rankwise::cli {

/// Writes "rankwise: KIND: TEXT" as one line, with visible controls.
void print_message(std::string_view kind, std::string_view text);

/// With its remedies as flags.
std::string message_of(const Failure& failure);

/// Prints all that it is told. Long work shows a bar on a terminal, and plain lines in a log.
Logger console_logger();

/// Such as "42 s", "3 min 05 s" or "2 h 10 min".
std::string readable_seconds(double seconds);

}  // namespace rankwise::cli
