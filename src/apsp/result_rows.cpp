#include "src/apsp/result_rows.hpp"

#include "src/apsp/answers.hpp"
#include "src/apsp/routes.hpp"

namespace rankwise::apsp {
namespace {

class DecodedRows final : public ResultRows {
 public:
  DecodedRows(const JobContext& context, const Task& task, Solution& solution, RowOutputs wanted)
      : solution_(solution), location_(wanted.location) {
    if (!wanted.lengths) return;
    solution.require_fit(*wanted.lengths);
    const int64_t columns = task.columns();
    const int64_t cell_bytes =
        wanted.lengths->bytes + (wanted.predecessors ? PredecessorTracer::bytes_per_cell : 0);
    int64_t room = solution.spare_bytes();
    // Rows that stay on the GPU gain nothing from small batches, and each costs launches.
    if (location_ == Location::gpu && !wanted.predecessors)
      room = std::max(room, std::ranges::min(context.world.all_gather(context.device.memory_left() / 2)));
    most_rows_ = std::clamp<int64_t>(room / (columns * cell_bytes), 1, std::ssize(task.sources));
    // Each of these rows has a twin in pinned memory.
    most_rows_ = std::min(most_rows_, ceil_div(context.host_buffer_bytes, columns * cell_bytes));
    if (wanted.predecessors) tracer_.emplace(context, solution.edges(), most_rows_, columns, location_);
    decoder_.emplace(context, task.survey.step, *wanted.lengths, most_rows_, columns, location_);
  }

  std::vector<Batch> batches() const override { return solution_.batches(most_rows_); }

  RowBlocks rows_of(Range batch, std::byte* place) override {
    const DistanceRows rows = solution_.rows_of(batch);
    return {decoder_->decode(rows, place), tracer_ ? tracer_->trace(rows) : Block(), location_};
  }

  std::vector<RowSummary> summaries() override { return solution_.summaries(); }
  void offer_stop() override { solution_.offer_stop(); }

 private:
  Solution& solution_;
  Location location_;
  int64_t most_rows_ = 0;
  std::optional<PredecessorTracer> tracer_;
  std::optional<RowDecoder> decoder_;
};

}  // namespace

std::unique_ptr<ResultRows> result_rows(const JobContext& context, const Task& task, Solution& solution,
                                        RowOutputs wanted) {
  return std::make_unique<DecodedRows>(context, task, solution, wanted);
}

}  // namespace rankwise::apsp
