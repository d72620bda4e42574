// Columns of numbers and of text together, as one array of numbers.
#pragma once

#include "src/io/array.hpp"
#include "src/io/table.hpp"

namespace rankwise::io {

/// For each column of text, its different values in order.
using ColumnTexts = std::map<int64_t, std::vector<std::string>>;

struct Features {
  ArrayPointer array;  ///< A text is its position among those of its column.
  ColumnTexts texts = {};
};

/// Of two axes, and float32 if that holds every value. Refuses words outside the columns of text.
Features table_features(const Table& table, const std::vector<int64_t>& columns,
                        const std::function<bool(int64_t index)>& is_text, const Console& console);

/// As `open_array` for a source that holds arrays, but datasets side by side may hold text.
Features array_features(const Source& source, const ReadOptions& options, const Console& console);

/// With each text as its position among the `known` ones, or -1. Tells of those, and refuses columns that
/// are text on one side only.
ArrayPointer recoded(Features features, const ColumnTexts& known, const Console& console);

}  // namespace rankwise::io
