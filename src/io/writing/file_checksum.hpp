// A checksum of a whole file, in a last line that HDF5 passes over. The library can crash or hang on damaged
// bytes, so a checksum among its own contents would come too late.
#pragma once

#include <string>

namespace rankwise::io {

void append_checksum(const std::string& path, int threads);

/// False for a file without one, such as one that another program has rewritten.
bool has_wrong_checksum(const std::string& path, int threads);

}  // namespace rankwise::io
