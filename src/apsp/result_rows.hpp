// What apsp writes for each source: from a solution, or by way of a checkpoint.
#pragma once

#include "src/apsp/solution.hpp"

namespace rankwise::apsp {

/// Besides a summary.
struct RowOutputs {
  std::optional<ElementType> lengths;
  bool predecessors = false;  ///< Only with lengths.
  Location location = Location::host;

  int64_t bytes_per_cell() const {
    return (lengths ? lengths->bytes : 0) + (predecessors ? int64_t{sizeof(int32_t)} : 0);
  }
};

/// What is not wanted has no rows.
struct RowBlocks {
  Block lengths;
  Block predecessors;
  Location location = Location::host;  ///< A checkpoint has them on the host, wherever they are wanted.
};

class ResultRows {
 public:
  ResultRows() = default;
  ResultRows(const ResultRows&) = delete;
  ResultRows& operator=(const ResultRows&) = delete;
  virtual ~ResultRows() = default;

  /// These are as for a `Solution`. There are batches only if lengths are wanted.
  virtual std::vector<Batch> batches() const = 0;
  /// `place` may be null. Otherwise it is device memory in which the lengths may be found, to spare a copy.
  virtual RowBlocks rows_of(Range batch, std::byte* place) = 0;
  virtual std::vector<RowSummary> summaries() = 0;
  virtual void offer_stop() = 0;
};

/// Collective. Distances that do not fit the wanted type are refused. `solution` must outlive the rows.
std::unique_ptr<ResultRows> result_rows(const JobContext& context, const Task& task, Solution& solution,
                                        RowOutputs wanted);

/// Collective. Finds by the sparse method the rows that `checkpoint` lacks, and serves all from there.
std::unique_ptr<ResultRows> saved_rows(const JobContext& context, const Task& task, const EdgeList& list,
                                       RowOutputs wanted, Checkpointer& checkpoint);

}  // namespace rankwise::apsp
