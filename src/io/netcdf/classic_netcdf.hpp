// netCDF's classic formats: CDF-1, CDF-2 with 64-bit offsets, and CDF-5 with 64-bit data.
#pragma once

#include "src/io/datasets/dataset.hpp"

namespace rankwise::io {

bool is_classic_netcdf(const std::string& path);
std::unique_ptr<DatasetFile> open_classic_netcdf(const std::string& path);

/// Refuses a header that promises more than the file holds. netCDF-C would allocate for it, and read zeros
/// past the end.
void require_whole_netcdf(const std::string& path);

}  // namespace rankwise::io
