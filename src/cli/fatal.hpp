// How faults and signals end the job, leaving no file behind.
#pragma once

#include <string>

#include "comm/world.hpp"

namespace rankwise::cli {

/// From here on, an exception that nothing catches is printed and ends the job, and a signal that ends the
/// process removes pending files first.
///
/// Faults are left uncaught on purpose. Unwinding would free memory that a collective still writes to, and
/// run destructors that wait for other ranks.
void handle_faults_and_signals();

/// From here on, SIGUSR1 and SIGTERM no longer end the process, and are noted for `was_asked_to_stop`.
void stop_on_signals();
bool was_asked_to_stop();

/// The world that a fault aborts. It must live until the process ends.
void abort_on_fault(const World& world);

/// For the watchdog's thread, which may not call MPI. The launcher then ends the other ranks.
[[noreturn]] void exit_after_timeout(const std::string& cause);

}  // namespace rankwise::cli
