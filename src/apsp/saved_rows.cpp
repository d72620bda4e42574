// A row in the checkpoint has a source's summary, and then its lengths and predecessors as they are written.
#include "comm/partition.hpp"
#include "kernels/apsp/decode.hpp"
#include "src/apsp/result_rows.hpp"
#include "src/apsp/staging.hpp"
#include "src/core/checkpointer.hpp"

namespace rankwise::apsp {
namespace {

constexpr int64_t saved_summary_bytes = 48;
static_assert(sizeof(RowSummary) == saved_summary_bytes);

Block as_block(std::span<RowSummary> summaries) {
  return {Span(summaries.data(), std::ssize(summaries)).as<std::byte>(), type_of<uint8_t>,
          std::ssize(summaries), saved_summary_bytes};
}

void find_missing_rows(const JobContext& context, const Task& task, const EdgeList& list, RowOutputs wanted,
                       RowLog& log) {
  const std::unique_ptr<SparseSolution> solution = sparse_solution(context, task, list, true);
  const std::unique_ptr<ResultRows> results = result_rows(context, task, *solution, wanted);
  const Range to_do = log.rows_to_do();
  Progress progress(context.logger, "shortest paths");
  for (const Range step : to_do.pieces(solution->rows_at_once())) {
    solution->turn_to(step);
    std::vector<RowSummary> summaries = results->summaries();
    const Block all = as_block(summaries);
    if (wanted.lengths) {
      for (const Batch& batch : results->batches()) {
        if (batch.owner != context.world.rank()) continue;
        const RowBlocks rows = results->rows_of(batch.rows, nullptr);
        log.write(batch.rows.begin,
                  {all.slice(batch.rows.shifted(-step.begin)), rows.lengths, rows.predecessors});
      }
    } else if (context.world.is_root()) {
      log.write(step.begin, {all});
    }
    log.end_step(step.end);
    progress.update(step.end - to_do.begin, to_do.size());
  }
}

bool are_predecessors_sound(const RowBlocks& rows, const int64_t* sources) {
  const Range vertices{0, rows.lengths.columns()};
  const int32_t* before = rows.predecessors.as<const int32_t>().address();
  bool are_sound = true;
  OutputTypes::visit(rows.lengths.type(), [&]<class T>(T) {
    const T* length = rows.lengths.as<const T>().address();
    for (int64_t row = 0; row < rows.lengths.rows(); ++row) {
      for (int64_t target = 0; target < vertices.end; ++target, ++length, ++before)
        are_sound =
            are_sound && (vertices.contains(*before) || *length == no_path<T> || target == sources[row]);
    }
  });
  return are_sound;
}

class SavedRows final : public ResultRows {
 public:
  SavedRows(const JobContext& context, const Task& task, RowOutputs wanted, Checkpointer& checkpoint)
      : context_(context), task_(task), checkpoint_(checkpoint), rows_(std::ssize(task.sources)) {
    constexpr int64_t ample_bytes = int64_t{32} << 20;
    if (!wanted.lengths) return;
    const int64_t columns = task.columns();
    const int64_t room = std::min(ample_bytes, context.device.memory_limit() / 2);
    most_rows_ = std::clamp<int64_t>(room / (columns * wanted.bytes_per_cell()), 1,
                                     ceil_div(rows_, context.world.size()));
    lengths_.emplace(context, *wanted.lengths, most_rows_, columns);
    if (wanted.predecessors) predecessors_.emplace(context, type_of<int32_t>, most_rows_, columns);
  }

  std::vector<Batch> batches() const override {
    std::vector<Batch> dealt;
    for (const Range rows : Range{0, rows_}.pieces(most_rows_))
      dealt.push_back({rows, static_cast<int>(std::ssize(dealt) % context_.world.size())});
    return dealt;
  }

  RowBlocks rows_of(Range batch, std::byte* /*place*/) override {
    std::vector<RowSummary> passed_over(batch.size());
    const RowBlocks rows{lengths_->twin(batch.size()),
                         predecessors_ ? predecessors_->twin(batch.size()) : Block()};
    checkpoint_.read(batch.begin, {as_block(passed_over), rows.lengths, rows.predecessors});
    if (predecessors_ && !are_predecessors_sound(rows, task_.sources.data() + batch.begin))
      throw checkpoint_.damaged("a predecessor is no vertex");
    return rows;
  }

  std::vector<RowSummary> summaries() override {
    const Range own = Partition(rows_, context_.world.size()).share(context_.world.rank());
    std::vector<RowSummary> found(own.size());
    checkpoint_.read(own.begin, {as_block(found)});
    const int64_t columns = task_.columns();
    const auto is_possible = [&](const RowSummary& row) {
      return Range{0, columns + 1}.contains(row.reachable) && row.sum <= int128{columns} << 62 &&
             row.sum >= -(int128{columns} << 62);
    };
    if (!std::ranges::all_of(found, is_possible)) throw checkpoint_.damaged("a summary is impossible");
    return context_.world.all_gather_joined(found);
  }

  void offer_stop() override { checkpoint_.offer_stop(); }

 private:
  JobContext context_;
  Task task_;
  Checkpointer& checkpoint_;
  int64_t rows_;
  int64_t most_rows_ = 0;
  std::optional<Staging> lengths_;
  std::optional<Staging> predecessors_;
};

}  // namespace

std::unique_ptr<ResultRows> saved_rows(const JobContext& context, const Task& task, const EdgeList& list,
                                       RowOutputs wanted, Checkpointer& checkpoint) {
  wanted.location = Location::host;
  RowLog log(checkpoint, context.logger, std::ssize(task.sources),
             saved_summary_bytes + task.columns() * wanted.bytes_per_cell(), "sources");
  if (!log.rows_to_do().empty()) find_missing_rows(context, task, list, wanted, log);
  return std::make_unique<SavedRows>(context, task, wanted, checkpoint);
}

}  // namespace rankwise::apsp
