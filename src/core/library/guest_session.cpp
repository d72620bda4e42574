// The session of a context in another's program: its machine, the caller's callbacks, and the way of errors
// to the caller.
#include <algorithm>
#include <array>
#include <exception>

#include "rankwise/error.hpp"
#include "src/core/base/machine.hpp"
#include "src/core/base/session.hpp"
#include "src/core/library/agreement.hpp"
#include "src/core/patch.hpp"

namespace rankwise {
namespace {

/// As a field of the options. Empty for one that only the command has.
std::string field_of(const Remedy& remedy) {
  constexpr std::array only_of_the_command{"missing", "numbers", "rows"};
  if (std::ranges::count(only_of_the_command, remedy.option) > 0) return "";
  std::string field = remedy.option;
  std::ranges::replace(field, '-', '_');
  return field;
}

std::string advise_caller(const Failure& failure) {
  return failure.describe([](const Remedy& remedy) {
    const std::string field = field_of(remedy);
    return field.empty() ? ""
                         : fmt::format("`{}{}{}`", field, remedy.value.empty() ? "" : " = ", remedy.value);
  });
}

[[noreturn]] void throw_public(const Refusal& refusal) {
  const std::string message = advise_caller(refusal);
  const std::string option = refusal.remedies.empty() ? "" : field_of(refusal.remedies.front());
  switch (refusal.status()) {
    case ExitStatus::out_of_resources: throw ResourceError(message, option);
    case ExitStatus::stopped: throw Cancelled(message, option);
    default: throw InputError(message, option);
  }
}

bool is_mpi_running() {
  int has_started = 0;
  int has_ended = 0;
  return MPI_Initialized(&has_started) == MPI_SUCCESS && MPI_Finalized(&has_ended) == MPI_SUCCESS &&
         has_started != 0 && has_ended == 0;
}

class GuestSession final : public Session {
 public:
  /// Collective.
  GuestSession(MPI_Comm communicator, ContextOptions options);
  /// Collective, unless the session is broken or an exception is on its way.
  ~GuestSession() override;

  World& world() override { return *world_; }
  int threads() override { return machine_->placement().threads; }
  JobContext start(double /*core_seconds*/) override { return machine_->context(); }
  bool has_started() const override { return true; }

  void announce_plan(const std::string& plan) override {
    if (options_.on_plan) survives([&] { options_.on_plan(plan); });
    if (world_->should_cancel) world_->agree();
  }

  void call_back(std::string_view what, const std::function<void()>& callback) override {
    if (!survives(callback)) throw bad_input("{} has failed on rank {}", what, world_->rank());
  }

 private:
  void run(const std::string& request, const std::function<void()>& job) override;
  /// Says whether code of the caller's returned. Otherwise this rank gets its exception in the end.
  bool survives(const std::function<void()>& callback);
  /// Turns what `work` throws into a public error.
  void translate_errors(const std::function<void()>& work);
  [[noreturn]] void break_down(const std::string& message);

  ContextOptions options_;
  Logger logger_;
  std::optional<World> world_;
  std::optional<Machine> machine_;
  std::exception_ptr callers_error_;
  bool is_in_call_ = false;
  bool is_broken_ = false;
};

GuestSession::GuestSession(MPI_Comm communicator, ContextOptions options) : options_(std::move(options)) {
  if (communicator != MPI_COMM_NULL && !is_mpi_running())
    throw InputError("a context on a communicator is made after MPI_Init and before MPI_Finalize");
  if (options_.on_notice) {
    logger_.on_warning =
        logger_.on_notice = [this](std::string_view text) { survives([&] { options_.on_notice(text); }); };
  }
  if (options_.on_progress) {
    logger_.on_task = [this](const std::string& task) {
      return [this, task](int64_t done, int64_t total) {
        survives([&] { options_.on_progress(task, done, total); });
      };
    };
  }
  translate_errors([&] {
    World& world = world_.emplace(communicator, nullptr);
    if (options_.memory.value_or(1) < 1) throw wrong_usage("there is no memory to work in") | more_memory();
    if (options_.threads.value_or(1) < 1)
      throw wrong_usage("there is no thread to work") | Remedy{"threads", "raise {}"};
    require_same(
        world, "their device and comm",
        fmt::format("{} and {}", static_cast<int>(options_.device), static_cast<int>(options_.comm)));
    machine_.emplace(world, logger_,
                     MachineOptions{options_.device, options_.comm, options_.memory, options_.threads,
                                    options_.scratch, options_.stream},
                     std::numeric_limits<double>::infinity());
    if (callers_error_) throw Refusal(ExitStatus::stopped, "a callback has thrown");
    // Some jobs vote only if they can be cancelled, so all ranks or none must ask.
    const bool has_callback =
        options_.should_cancel || options_.on_notice || options_.on_plan || options_.on_progress;
    if (std::ranges::max(world.all_gather(has_callback ? 1 : 0)) == 0) return;
    world.should_cancel = [this] {
      bool is_asked = false;
      return !survives([&] { is_asked = options_.should_cancel && options_.should_cancel(); }) || is_asked;
    };
  });
}

GuestSession::~GuestSession() {
  if (is_broken_) return;
  if (std::uncaught_exceptions() > 0) machine_->context().transport.abort();
  machine_.reset();
  try {
    if (is_mpi_running()) world_->close();
  } catch (const Fault&) {
    // The results are complete, so it can spoil nothing.
  }
}

bool GuestSession::survives(const std::function<void()>& callback) {
  try {
    if (!callers_error_) callback();
  } catch (...) {
    callers_error_ = std::current_exception();
  }
  return !callers_error_;
}

void GuestSession::run(const std::string& request, const std::function<void()>& job) {
  if (is_broken_) throw SystemError("this context has failed before, and takes no more calls");
  if (std::exchange(is_in_call_, true)) throw InputError("a context serves one call at a time");
  const std::unique_ptr<bool, void (*)(bool*)> leaving(&is_in_call_, [](bool* flag) { *flag = false; });
  translate_errors([&] {
    Stream& stream = context().stream();
    if (!stream.is_current())
      throw wrong_usage("the thread's current GPU is not the one on which the context was made");
    require_same(*world_, "what they ask", request);
    job();
    stream.synchronize();
    world_->agree();
  });
}

void GuestSession::translate_errors(const std::function<void()>& work) {
  std::optional<AgreedRefusal> refusal;
  try {
    try {
      return work();
    } catch (const AgreedRefusal& agreed) {
      refusal = agreed;
    } catch (const Refusal& own) {
      refusal = world_->agree_to_refuse(own);
    }
    if (machine_) {
      context().stream().synchronize();  // The caller may now release its input.
    }
    // A constructor that throws has no destructor.
    if (!is_in_call_) {
      machine_.reset();
      world_->close();
    }
  } catch (const Failure& failure) {
    break_down(advise_caller(failure));
  } catch (const std::exception& error) {
    break_down(error.what());
  }
  if (callers_error_) std::rethrow_exception(std::exchange(callers_error_, nullptr));
  throw_public(*refusal);
}

void GuestSession::break_down(const std::string& message) {
  is_broken_ = true;
  if (machine_) context().transport.abort();
  throw SystemError(message);
}

}  // namespace

Context::Context(ContextOptions options) : Context(MPI_COMM_NULL, std::move(options)) {}

Context::Context(MPI_Comm communicator, ContextOptions options)
    : session_(std::make_shared<GuestSession>(communicator, std::move(options))) {}

Context::~Context() = default;

int Context::rank() const { return session_->world().rank(); }

int Context::size() const { return session_->world().size(); }

Location Context::location() const { return location_of(session_->context().stream()); }

}  // namespace rankwise
