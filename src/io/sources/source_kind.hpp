// Which reader a SOURCE needs.
#pragma once

#include "src/io/sources/source.hpp"

namespace rankwise::io {

enum class SourceKind {
  text,
  compound_rows,  ///< Or a data frame of pandas.
  arrow,          ///< Parquet or Arrow IPC.
  converted_table,
  converted_graph,
  datasets,   ///< Any other HDF5, netCDF or MATLAB file.
  one_array,  ///< .npy, or a file of vectors.
};

/// Of a pattern, that of its first file. Refuses a file that is not what its extension says.
SourceKind kind_of(const Source& source);

/// By its extension, or else by its first and last bytes.
bool is_arrow_file(const std::string& path);

inline bool is_table(SourceKind kind) {
  return kind == SourceKind::text || kind == SourceKind::arrow || kind == SourceKind::compound_rows ||
         kind == SourceKind::converted_table;
}

/// The root attribute by which `convert` marks a table or a graph.
inline constexpr const char* converted_mark = "rankwise_holds";

}  // namespace rankwise::io
