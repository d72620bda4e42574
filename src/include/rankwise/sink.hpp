// A result that is taken as the job goes, and so need not fit in memory.
//
//   struct Writer : rankwise::Sink {
//     void write(const std::string& dataset, rankwise::Indices start, rankwise::Indices count,
//                const void* values) override { ... }
//   } writer;
//   rankwise::sort(context, source, {}, &writer);
#pragma once

#include "rankwise/source.hpp"

namespace rankwise {

/// A call that is given a sink returns empty tensors. The sink gets them instead, as datasets with the names
/// of the result's fields, and with the rows of all ranks. Its functions run on the calling thread. If one
/// throws, this rank gets that exception, and the others an `InputError`.
class Sink {
 public:
  struct Dataset {
    std::string name;
    ElementType type;
    std::vector<int64_t> shape;
    std::optional<int64_t> missing = {};  ///< As in a `View`.
  };

  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// Runs on all ranks, before any of these is written. A job may open more once they are complete.
  virtual void open(const std::vector<Dataset>& /*datasets*/) {}
  /// `values` are in host memory and C order. Each cell comes once, on the rank that has computed it.
  virtual void write(const std::string& dataset, Indices start, Indices count, const void* values) = 0;

  /// Neighbours and paths come in rounds, and this runs on all ranks after each.
  virtual void end_round() {}
  /// For neighbours and paths alone; other jobs write in any order. If so, in a round a rank writes each
  /// dataset at most once, and its rows follow those of lower ranks and of earlier rounds. That suits text,
  /// but may have the ranks wait for one another.
  virtual bool needs_order() const { return false; }
};

}  // namespace rankwise
