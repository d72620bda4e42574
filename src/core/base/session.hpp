// What stands behind a public `Context`. A guest in another's program has one kind, and the command, which
// owns its process, has another.
#pragma once

#include <limits>

#include "rankwise/context.hpp"
#include "src/core/base/context.hpp"

namespace rankwise {

class Session {
 public:
  static const std::shared_ptr<Session>& of(const Context& context) { return context.session_; }
  static Context context_of(std::shared_ptr<Session> session) { return Context(std::move(session)); }

  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  virtual World& world() = 0;
  virtual int threads() = 0;
  /// Collective the first time. The devices may be opened only now, for work that would take one CPU core
  /// about `core_seconds`.
  virtual JobContext start(double core_seconds) = 0;
  /// The same where the estimate takes time. It is made only if it decides.
  JobContext start_by(const std::function<double()>& core_seconds) {
    return has_started() ? context() : start(core_seconds());
  }
  virtual bool has_started() const = 0;
  JobContext context() { return start(std::numeric_limits<double>::infinity()); }

  /// Collective. Returns what `job()` does, once all ranks are done with it. `request` names the job and its
  /// options, and must be the same on all ranks.
  template <class Job>
  auto call(const std::string& request, Job job) {
    std::optional<decltype(job())> result;
    run(request, [&] { result.emplace(job()); });
    return std::move(*result);
  }

  /// Collective. The work is about to start.
  virtual void announce_plan(const std::string& plan) = 0;

  /// Runs code of the caller's. If that throws, this refuses, and says that `what` has failed.
  virtual void call_back(std::string_view what, const std::function<void()>& callback) = 0;
  /// Collective. The same for code that may wait for other ranks.
  void call_back_on_all(std::string_view what, const std::function<void()>& callback) {
    world().agree();
    call_back(what, callback);
    world().agree();
  }

 private:
  virtual void run(const std::string& request, const std::function<void()>& job) = 0;
};

}  // namespace rankwise
