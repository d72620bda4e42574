// Columns of numbers and of text together, as one array of numbers.
#pragma once

#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// Collective. Of two axes, with the empty rows. Refuses words outside the columns of text, and integers that
/// float64 would round.
Features table_features(const Table& table, const std::vector<int64_t>& columns,
                        const std::function<bool(int64_t index)>& is_text, const Logger& logger);

/// Collective. As float32, if that holds every value of a wider array of two axes.
ArrayPointer narrowed(ArrayPointer array, const ReadTeam& team);

/// As `open_array` for a source that is no table, but datasets side by side may hold text.
Features array_features(const Source& source, const ReadOptions& options, const Logger& logger);

/// With each text as its position among the `known` ones, or -1. Tells of those, and refuses columns that
/// are text on one side only.
ArrayPointer recoded(Features features, const ColumnTexts& known, const Logger& logger);

}  // namespace rankwise::io
