// The keys that `--by` names.
#pragma once

#include "src/io/array.hpp"
#include "src/io/table.hpp"
#include "src/run/console.hpp"

namespace rankwise::io {

struct KeyArray {
  ArrayPointer array;
  /// For text: the different ones, sorted by bytes. The array then holds int64 indices of these.
  std::optional<std::vector<std::string>> texts = {};
};

/// Text if `as_text` says so, or if the cells are not all plain numbers.
KeyArray column_keys(const Table& table, int64_t column, const Console& console, bool as_text = false);

/// One for each selected column or dataset. Of a table that also holds the values, only what concerns the
/// keys is reported.
std::vector<KeyArray> open_keys(const Source& source, const ReadOptions& options, const Console& console,
                                bool also_holds_values);

}  // namespace rankwise::io
