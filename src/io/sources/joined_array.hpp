// The arrays of several files, one after another along their row axis.
#pragma once

#include <functional>

#include "src/core/base/array.hpp"
#include "src/core/base/logger.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

/// Opens the array of a file. It is called again whenever that is needed, since few files are kept open.
using OpenFile = std::function<ArrayPointer(int64_t file)>;

/// In the order of their times, or else as they come. Refuses arrays whose other axes or units differ, and
/// unless they are joined `by_position`, those whose coordinates show that they do not belong together.
/// Their times may overlap outside `period`. Unless they are stored alike, their values are widened.
ArrayPointer joined_array(const std::string& label, int64_t files, OpenFile open, bool by_position = true,
                          const Period& period = {});

/// For a pattern whose files are joined as they come.
void tell_of_natural_order(const Source& pattern, const Logger& logger);

}  // namespace rankwise::io
