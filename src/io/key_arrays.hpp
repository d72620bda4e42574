// The keys that `--by` names, and the axes of the values that they go with.
#pragma once

#include "src/io/array.hpp"
#include "src/io/source.hpp"
#include "src/run/console.hpp"

namespace rankwise::io {

struct KeyArray {
  ArrayPointer array;
  /// For text: the different ones, sorted by bytes. The array then holds int64 indices of these.
  std::optional<std::vector<std::string>> texts = {};
};

/// One for each selected column or dataset.
std::vector<KeyArray> open_keys(const Source& source, const ReadOptions& options, const Console& console);

/// For each axis of the keys, which all have one shape, that of the values: by name, or else the leading
/// ones, or else the trailing ones. `first_axis` overrules that.
std::vector<int64_t> match_axes(const Array::Description& values, const std::vector<KeyArray>& keys,
                                std::optional<int64_t> first_axis);

}  // namespace rankwise::io
