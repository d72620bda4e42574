// What stands behind a public `Context`: the machine, the caller's callbacks, and the way of errors to the
// caller.
#pragma once

#include <fmt/ranges.h>

#include <exception>

#include "rankwise/context.hpp"
#include "src/core/machine.hpp"

namespace rankwise {

class Session {
 public:
  static const std::shared_ptr<Session>& of(const Context& context) { return context.session_; }

  /// Collective.
  Session(MPI_Comm communicator, ContextOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// Collective, unless the session is broken or an exception is on its way.
  ~Session();

  JobContext context() const { return machine_->context(); }

  /// Collective. Returns what `job(context())` does, once all ranks are done with it. Throws a public error,
  /// or what the caller's own code threw. `request` names the job and its options, and must be the same on
  /// all ranks.
  template <class Job>
  auto call(const std::string& request, Job job) {
    std::optional<decltype(job(context()))> result;
    run(request, [&] { result.emplace(job(context())); });
    return std::move(*result);
  }

  /// Runs code of the caller's, and says whether it returned. Otherwise this rank gets its exception in the
  /// end.
  bool call_back(const std::function<void()>& callback);

 private:
  void run(const std::string& request, const std::function<void()>& job);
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

/// Collective. Refuses if the ranks have different texts.
void require_same(World& world, const std::string& what, const std::string& text);

}  // namespace rankwise
