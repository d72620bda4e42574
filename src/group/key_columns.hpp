// The keys of groups: as the one array by which rows are grouped, and again as the columns that made it.
#pragma once

#include "src/core/device_stager.hpp"
#include "src/core/library/input_array.hpp"
#include "src/group/composite.hpp"

namespace rankwise::group {

struct GroupKeys {
  int64_t total = 0;
  int64_t rows_without_key = 0;
  /// Writes this rank's part of a dataset [group] for each column of keys, in its own type.
  std::function<void(const BoxSink&)> write;
};

/// Collective. It is called once, before any other part of a result is written.
using KeySink = std::function<void(const GroupKeys&)>;

class KeyColumns {
 public:
  /// Collective. The columns must outlive it.
  KeyColumns(const JobContext& context, const std::vector<Array*>& columns);

  Array& array() const { return composite_ ? *composite_ : *columns_.front(); }

  /// Writes the `groups` that have these order keys of `array`, in host or in device memory.
  void write(const BoxSink& sink, Range groups, std::span<const uint64_t> keys) const;
  void write_from_device(const BoxSink& sink, Range groups, Span<uint64_t> keys) const;

 private:
  JobContext context_;
  std::vector<Array*> columns_;
  std::unique_ptr<Composite> composite_;
};

std::vector<Array*> arrays_of(const std::vector<InputArray>& keys);

/// Calls `take`, after a notice of the rows that have no key.
void announce_groups(const Logger& logger, const KeySink& take, const GroupKeys& keys);

}  // namespace rankwise::group
