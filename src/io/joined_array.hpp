// The arrays of several files, one after another along their row axis.
#pragma once

#include <functional>

#include "src/io/array.hpp"
#include "src/run/console.hpp"

namespace rankwise::io {

/// Opens the array of a file. It is called again whenever that is needed, since few files are kept open.
using OpenFile = std::function<ArrayPointer(int64_t file)>;

/// Refuses arrays whose other axes or units differ. Unless they are stored alike, their values are widened.
ArrayPointer joined_array(const std::string& label, int64_t files, OpenFile open,
                          const Console& console = {false, true});

}  // namespace rankwise::io
