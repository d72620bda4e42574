// A checksum of a whole file, in a last line that HDF5 passes over. The library can crash or hang on damaged
// bytes, so a checksum among its own contents would come too late.
#pragma once

#include <string>

namespace rankwise::io {

void append_seal(const std::string& path);

/// A file without a seal, such as one that another program has rewritten, has no broken one.
bool has_broken_seal(const std::string& path);

}  // namespace rankwise::io
