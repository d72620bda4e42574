// From a SOURCE to its array of numbers, for every command that takes one.
#pragma once

#include "src/core/base/array.hpp"
#include "src/core/base/logger.hpp"
#include "src/io/sources/source.hpp"
#include "src/io/tables/features.hpp"

namespace rankwise::io {

/// Collective. Reports the columns of a table that it uses.
ArrayPointer open_array(const Source& source, const ReadOptions& options, const Logger& logger);

struct Coordinates {
  Features features;
  std::vector<int64_t> categorical =
      {};  ///< Of a table: the places among them of the columns that were named.
};

/// The same for the coordinates of points, among which a table's identifiers are not. Text is left out of a
/// table, unless it is `categorical`.
Coordinates open_coordinates(const Source& source, const ReadOptions& options, const Logger& logger,
                             const std::vector<std::string>& categorical);

}  // namespace rankwise::io
