// The chunks of a Zarr array, as files or as parts of shards.
#pragma once

#include "src/io/zarr/zarr_documents.hpp"

namespace rankwise::io::zarr {

/// Both refuse a layout that has a flaw, and name the file of a chunk that is damaged.
///
/// All threads decode.
ArrayPointer open_numbers(const std::string& folder, const ArrayLayout& layout,
                          Array::Description description);
/// In C order.
std::vector<std::string> read_texts(const std::string& folder, const ArrayLayout& layout);

}  // namespace rankwise::io::zarr
