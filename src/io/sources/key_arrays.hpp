// The keys that `--by` names.
#pragma once

#include "src/core/base/array.hpp"
#include "src/core/base/logger.hpp"
#include "src/io/coordinates/calendar_parts.hpp"
#include "src/io/tables/table.hpp"

namespace rankwise::io {

struct KeyArray {
  ArrayPointer array;
  /// For text: the different ones, as declared or else sorted by bytes. The array then holds int64 indices.
  std::optional<TextDictionary> texts = {};
  bool are_declared = false;
  std::optional<CalendarPart> part = {};  ///< Of a key that is named NAME.PART.
  bool holds_seconds = false;  ///< Whether that is still to be taken of the array, as a `CalendarKey`.
  Calendar calendar = Calendar::proleptic_gregorian;
};

/// Numbers as they are stored, or text. Over a pattern, what lacks the files' time axis stands once for all.
KeyArray open_dataset(const Source& source, const std::string& name, const ReadOptions& options);

/// The same, or if the options allow it, for NAME.PART that part of a dataset of times.
KeyArray open_dataset_key(const Source& source, const std::string& name, const ReadOptions& options);
/// Collective. That of the coordinate or the first column that has dates. Refuses a source without one.
std::string name_of_times(const Source& source, const ReadOptions& options);
/// None if `name` is that of a column, or no NAME.PART.
std::optional<PartName> calendar_key_of(const Table& table, const std::string& name);

/// For a column that is read as text, and in which "NA" is therefore no missing value.
void tell_of_kept_words(const Table& table, int64_t column, const Logger& logger);

/// Collective. Two spellings of a column that are one number, as "1.1" and "1.10" are. Those of whole
/// numbers, such as "1" and "1.0", do not count.
std::optional<std::pair<std::string, std::string>> merging_spellings(const Table& table, int64_t column);

/// Collective. With the empty rows. Refuses such spellings, unless they are quoted or an option settles them.
KeyArray column_keys(const Table& table, int64_t column, const Logger& logger, KeyType type);

/// Collective. One for each selected column or dataset. Of a table that also holds the values, only what
/// concerns the keys is reported.
std::vector<KeyArray> open_keys(const Source& source, const ReadOptions& options, const Logger& logger,
                                bool also_holds_values);

}  // namespace rankwise::io
