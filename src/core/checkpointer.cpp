#include "src/core/checkpointer.hpp"

#include <algorithm>

#include "src/core/library/agreement.hpp"

namespace rankwise {
namespace {

using Due = Checkpoint::Due;

// Small enough to stay in the cache between packing and writing.
constexpr int64_t packed_bytes = 1 << 20;
// Reading past less than this is quicker than asking again.
constexpr int64_t longest_gap_to_read = 4096;

int64_t joint_row_bytes(const Fields& fields) {
  int64_t bytes = 0;
  for (const Block& field : fields) bytes += field.row_bytes();
  return bytes;
}

/// Calls `copy(field, packed, bytes)` for each field of `rows`, whose first starts `packed`.
template <class Copy>
void for_each_field(const Fields& fields, Range rows, std::byte* packed, int64_t row_bytes,
                    const Copy& copy) {
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    std::byte* place = packed + (row - rows.begin) * row_bytes;
    for (const Block& field : fields) {
      copy(field.bytes().address() + row * field.row_bytes(), place, field.row_bytes());
      place += field.row_bytes();
    }
  }
}

}  // namespace

std::unique_ptr<Checkpointer> Checkpointer::of(Session& session, Checkpoint* checkpoint) {
  auto found = checkpoint != nullptr ? std::make_unique<Checkpointer>(session, *checkpoint) : nullptr;
  require_same(session.world(), "their checkpoints",
               found
                   ? fmt::format("{} rows of {} bytes, after {} pivots in {} bytes", found->state_.rows,
                                 found->state_.row_bytes, found->state_.pivots, found->state_.distance_bytes)
                   : "none");
  return found;
}

Checkpointer::Checkpointer(Session& session, Checkpoint& checkpoint)
    : session_(session), checkpoint_(checkpoint) {
  session.call_back(name_, [&] { state_ = checkpoint.state(); });
  session.call_back("naming", [&] { name_ = checkpoint.name(); });
  if (state_.rows < 0) throw damaged("its sizes are impossible");
  is_resumed_ = state_.rows > 0;
}

Refusal Checkpointer::damaged(const std::string& how) const {
  return bad_input("{} is damaged: {}; remove it to start again", name_, how);
}

void Checkpointer::read(int64_t first_row, const Fields& fields) const {
  const auto phase = session_.world().timings().during(Phase::read);
  const int64_t row_bytes = state_.row_bytes;
  const int64_t gap = row_bytes - joint_row_bytes(fields);
  const int64_t at_once = gap > longest_gap_to_read ? 1 : ceil_div(packed_bytes, row_bytes);
  std::vector<std::byte> packed;
  for (const Range rows : Range{0, fields.front().rows()}.pieces(at_once)) {
    packed.resize(rows.size() * row_bytes - gap);
    session_.call_back(name_, [&] { checkpoint_.read((first_row + rows.begin) * row_bytes, packed); });
    for_each_field(
        fields, rows, packed.data(), row_bytes,
        [](std::byte* field, const std::byte* place, int64_t bytes) { std::copy_n(place, bytes, field); });
  }
}

void Checkpointer::write(int64_t first_row, const Fields& fields) {
  const auto phase = session_.world().timings().during(Phase::write);
  const int64_t row_bytes = joint_row_bytes(fields);
  std::vector<std::byte> packed;
  for (const Range rows : Range{0, fields.front().rows()}.pieces(ceil_div(packed_bytes, row_bytes))) {
    std::span<const std::byte> bytes(fields.front().slice(rows).bytes().address(),
                                     rows.size() * fields.front().row_bytes());
    if (fields.size() > 1) {
      packed.resize(rows.size() * row_bytes);
      for_each_field(
          fields, rows, packed.data(), row_bytes,
          [](const std::byte* field, std::byte* place, int64_t count) { std::copy_n(field, count, place); });
      bytes = packed;
    }
    session_.call_back(name_,
                       [&] { checkpoint_.write((first_row + rows.begin) * row_bytes, bytes, row_bytes); });
  }
}

void Checkpointer::reserve(double bytes) {
  session_.call_back_on_all(name_, [&] { checkpoint_.reserve(bytes); });
}

void Checkpointer::start_anew() {
  session_.call_back_on_all(name_, [&] { checkpoint_.start_anew(); });
}

void Checkpointer::refresh() {
  session_.call_back_on_all(name_, [&] { checkpoint_.refresh(); });
}

void Checkpointer::commit(const Checkpoint::State& state, const std::string& progress) {
  const auto phase = session_.world().timings().during(Phase::write);
  session_.call_back_on_all(name_, [&] { checkpoint_.commit(state); });
  state_ = state;
  progress_ = progress;
}

Due Checkpointer::what_is_due(bool is_finished) {
  Due own = Due::nothing;
  session_.world().agree();
  session_.call_back(name_, [&] { own = checkpoint_.what_is_due(is_finished); });
  return std::ranges::max(session_.world().all_gather(own));
}

void Checkpointer::end_step(const Save& save) {
  has_advanced_ = true;
  const Due due = what_is_due(false);
  if (due == Due::nothing) return;
  const Stopwatch saving;
  save();
  if (due == Due::stop) stop();
  session_.context().logger.notice(
      fmt::format("saved {} in {} ({:.3f} s)", progress_, name_, saving.seconds()));
}

void Checkpointer::offer_stop(const Save& save) {
  if (!has_advanced_ || what_is_due(true) != Due::stop) return;
  if (save) save();
  stop();
}

void Checkpointer::stop() {
  throw AgreedRefusal(ExitStatus::stopped,
                      fmt::format("{} are saved in {}; run the same again to go on", progress_, name_));
}

RowLog::RowLog(Checkpointer& checkpoint, const Logger& logger, int64_t rows, int64_t row_bytes,
               std::string noun, int64_t first)
    : checkpoint_(checkpoint),
      rows_(rows),
      row_bytes_(row_bytes),
      noun_(std::move(noun)),
      first_(first),
      done_(checkpoint.state().rows) {
  const Checkpoint::State& state = checkpoint.state();
  if (checkpoint.is_resumed() && (done_ > rows || state.row_bytes != row_bytes || state.distance_bytes != 0))
    throw checkpoint.damaged("its sizes do not fit this run");
  if (checkpoint.is_resumed() && !checkpoint.has_advanced())
    logger.notice(fmt::format("resuming from {}, after {}", checkpoint.name(), progress()));
  checkpoint.reserve(static_cast<double>(rows - done_) * static_cast<double>(row_bytes));
}

std::string RowLog::progress() const {
  return fmt::format("{} of {} {}", done_ - first_, rows_ - first_, noun_);
}

void RowLog::end_step(int64_t end) {
  done_ = end;
  const auto save = [&] {
    if (checkpoint_.state().rows < done_) checkpoint_.commit({done_, row_bytes_}, progress());
  };
  if (done_ == rows_) save();
  checkpoint_.end_step(save);
  if (done_ == rows_) checkpoint_.refresh();
}

}  // namespace rankwise
