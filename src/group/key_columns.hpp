// The keys of groups: as the one array by which rows are grouped, and again as the columns that made it.
#pragma once

#include "rankwise/options.hpp"
#include "src/core/device_stager.hpp"
#include "src/core/library/input_array.hpp"
#include "src/group/composite.hpp"

namespace rankwise::group {

struct KeyedInput {
  InputArray values;
  std::vector<InputArray> keys = {};       ///< Each has one for each row.
  std::optional<InputArray> passing = {};  ///< Missing for a row that is left out.

  std::vector<Array*> key_arrays() const;
  /// Several keys are gone over for their ranges before they are joined.
  void keep_keys_on_device(const JobContext& context);
  void tell_of_dropped_rows(const Logger& logger, int64_t rows) const;
};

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
  /// Collective. The input must outlive it.
  KeyColumns(const JobContext& context, const KeyedInput& input);

  Array& array() const { return composite_ ? *composite_ : *columns_.front(); }

  /// Writes the `groups` that have these order keys of `array`, in host or in device memory.
  void write(const BoxSink& sink, Range groups, std::span<const uint64_t> keys) const;
  void write_from_device(const BoxSink& sink, Range groups, Span<uint64_t> keys) const;

 private:
  JobContext context_;
  std::vector<Array*> columns_;
  std::unique_ptr<Composite> composite_;
};

}  // namespace rankwise::group
