#include "src/core/checkpoint.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

namespace rankwise {

Checkpoint::Checkpoint(World& world, const Logger& logger, CheckpointStore& store, CheckpointOptions options)
    : world_(world),
      logger_(logger),
      options_(std::move(options)),
      store_(store),
      is_resumed_(!store_.identity().empty()) {}

void Checkpoint::claim(const Identity& identity) {
  std::istringstream saved(store_.identity());
  for (const auto& [name, value] : identity) {
    const std::string own = fmt::format("{} = {}", name, value);
    identity_ += own + '\n';
    std::string theirs;
    if (std::getline(saved, theirs) && theirs != own) {
      throw bad_input(
          "{} is the checkpoint of another run: it has '{}', and this one '{}'; give the same inputs and "
          "options, or remove it to start again",
          store_.name(), theirs, own);
    }
  }
  if (is_resumed_ && identity_ != store_.identity())
    throw store_.damaged("it does not say which run it is of");
  if (is_resumed_) store_.verify();
  since_save_ = {};
}

void Checkpoint::commit(const SavedState& state, const std::string& progress) {
  options_.before_commit();
  world_.agree();
  store_.commit(state, identity_);
  progress_ = progress;
  since_save_ = {};
}

Checkpoint::Due Checkpoint::what_is_due() {
  const Timings::Seconds phases = world_.timings().seconds();
  const bool is_late =
      options_.time_limit && std::accumulate(phases.begin(), phases.end(), 0.0) >= *options_.time_limit;
  const Due own = options_.should_stop() || is_late         ? Due::stop
                  : since_save_.seconds() >= options_.every ? Due::save
                                                            : Due::nothing;
  return std::ranges::max(world_.all_gather(own));
}

void Checkpoint::end_step(const Save& save) {
  has_advanced_ = true;
  const Due due = what_is_due();
  if (due == Due::nothing) return;
  const Stopwatch saving;
  save();
  if (due == Due::stop) stop();
  logger_.notice(fmt::format("saved {} in {} ({:.3f} s)", progress_, store_.name(), saving.seconds()));
}

void Checkpoint::offer_stop(const Save& save) {
  if (!has_advanced_ || what_is_due() != Due::stop) return;
  if (save) save();
  stop();
}

void Checkpoint::stop() {
  throw AgreedRefusal(
      ExitStatus::stopped,
      fmt::format("{} are saved in {}; the same command goes on from there", progress_, store_.name()));
}

RowLog::RowLog(Checkpoint& checkpoint, const Logger& logger, int64_t rows, int64_t row_bytes,
               std::string noun)
    : checkpoint_(checkpoint),
      rows_(rows),
      row_bytes_(row_bytes),
      noun_(std::move(noun)),
      done_(checkpoint.store().state().rows) {
  const SavedState& state = checkpoint.store().state();
  if (checkpoint.is_resumed() && (done_ > rows || state.row_bytes != row_bytes || state.distance_bytes != 0))
    throw checkpoint.store().damaged("its sizes do not fit this run");
  if (checkpoint.is_resumed())
    logger.notice(fmt::format("resuming from {}, after {}", checkpoint.store().name(), progress()));
  checkpoint.store().require_space(static_cast<double>(rows - done_) * static_cast<double>(row_bytes));
}

std::string RowLog::progress() const { return fmt::format("{} of {} {}", done_, rows_, noun_); }

void RowLog::end_step(int64_t end) {
  done_ = end;
  const auto save = [&] {
    if (checkpoint_.store().state().rows < done_) checkpoint_.commit({done_, row_bytes_}, progress());
  };
  if (done_ == rows_) save();
  checkpoint_.end_step(save);
  if (done_ == rows_) checkpoint_.store().verify();
}

}  // namespace rankwise
