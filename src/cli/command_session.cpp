#include "src/cli/command_session.hpp"

namespace rankwise::cli {
namespace {

struct PlanDeclined : std::exception {};

}  // namespace

JobContext CommandSession::start(double core_seconds) {
  if (!machine_) machine_.emplace(world_, logger_, options_, core_seconds);
  return machine_->context();
}

void CommandSession::announce_plan(const std::string& plan) {
  if (!accept_) return;
  const bool is_accepted = std::exchange(accept_, {})(plan);
  world_.agree();
  if (!is_accepted) throw PlanDeclined();
}

bool CommandSession::run_past_plan(const std::function<void()>& work, Accept accept) {
  accept_ = std::move(accept);
  try {
    work();
  } catch (const PlanDeclined&) {
    return false;
  }
  return true;
}

// The ranks' arguments were compared at the start.
void CommandSession::run(const std::string& /*request*/, const std::function<void()>& job) {
  const auto phase = world_.timings().during(Phase::compute);
  job();
  if (machine_) machine_->context().stream().synchronize();
  world_.agree();
}

}  // namespace rankwise::cli
