#include "src/cli/fatal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <new>

#include "comm/mpi_process.hpp"
#include "src/cli/console.hpp"
#include "src/core/base/host.hpp"
#include "src/io/writing/pending_file.hpp"

namespace rankwise::cli {
namespace {

const World* running_world = nullptr;
std::atomic<bool> was_signalled = false;

void report(const std::string& cause) {
  io::remove_pending_files();
  const bool one_of_many = running_world != nullptr && running_world->size() > 1;
  print_message("error", one_of_many
                             ? fmt::format("rank {} on {}: {}", running_world->rank(), host_name(), cause)
                             : cause);
}

std::string describe(const std::exception_ptr& exception) {
  try {
    if (exception) std::rethrow_exception(exception);
  } catch (const std::bad_alloc&) {
    return "the host is out of memory";
  } catch (const Failure& failure) {
    return message_of(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
  return "internal error";
}

[[noreturn]] void on_uncaught_exception() {
  report(describe(std::current_exception()));
  if (running_world != nullptr) abort_job(*running_world, ExitStatus::out_of_resources);
  std::_Exit(static_cast<int>(ExitStatus::out_of_resources));
}

void on_signal(int number) {
  io::remove_pending_files();
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

}  // namespace

void handle_faults_and_signals() {
  // An output would take the place of a closed standard stream, and get its text. Writing to these still
  // fails.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) static_cast<void>(open("/dev/null", O_RDONLY));
  }
  std::set_terminate(on_uncaught_exception);
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU}) {
    if (std::signal(number, on_signal) == SIG_IGN)
      static_cast<void>(std::signal(number, SIG_IGN));  // as under nohup
  }
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // The write then fails, with a message.
}

void stop_on_signals() {
  for (const int number : {SIGUSR1, SIGTERM})
    static_cast<void>(std::signal(number, [](int /*number*/) { was_signalled = true; }));
}

bool was_asked_to_stop() { return was_signalled; }

void abort_on_fault(const World& world) { running_world = &world; }

void exit_after_timeout(const std::string& cause) {
  report(cause + ", or the work needs a larger --comm-timeout");
  std::_Exit(static_cast<int>(ExitStatus::out_of_resources));
}

}  // namespace rankwise::cli
