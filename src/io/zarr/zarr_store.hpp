// A folder of Zarr as a file of datasets.
#pragma once

#include "src/io/datasets/dataset.hpp"

namespace rankwise::io {

/// The file that says what `folder` is. Empty unless that is a group or an array of Zarr.
std::string zarr_metadata_file(const std::string& folder);
inline bool is_zarr(const std::string& path) { return !zarr_metadata_file(path).empty(); }

std::unique_ptr<DatasetFile> open_zarr(const std::string& path);

}  // namespace rankwise::io
