// From a SOURCE to its array of numbers, for every command that takes one.
#pragma once

#include "src/core/base/array.hpp"
#include "src/core/base/logger.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

/// Collective. Reports the columns of a table that it uses.
ArrayPointer open_array(const Source& source, const ReadOptions& options, const Logger& logger);

/// The same for the coordinates of points, among which a table's identifiers are not.
ArrayPointer open_coordinates(const Source& source, const ReadOptions& options, const Logger& logger);

}  // namespace rankwise::io
