// A data frame or a series as pandas' `to_hdf` stores it, in the layout "fixed" or "table".
#pragma once

#include "src/io/tables/stored_table.hpp"

namespace rankwise::io {

/// The names of their groups.
std::vector<std::string> data_frames_in(const DatasetFile& file);

/// The index is the first column, unless it only numbers the rows. Dates are text, as they are in CSV.
StoredContents contents_of_data_frame(const std::string& path, const std::string& group,
                                      const ReadOptions& options);

}  // namespace rankwise::io
