// Writes a flat HDF5 file that also opens as netCDF-4.
#pragma once

#include <map>
#include <optional>

#include "comm/world.hpp"
#include "kernels/runtime/view.hpp"
#include "src/io/column.hpp"
#include "src/io/hdf5.hpp"
#include "src/io/pending_file.hpp"

namespace rankwise::io {

/// One-dimensional, and written by the root. One that has its dimension's name is that coordinate.
struct SmallDataset {
  std::string name;
  std::string dimension;
  Column values;
  std::string units = {};
};

/// Each rank writes its own rows.
struct LargeDataset {
  std::string name;
  std::vector<std::pair<std::string, int64_t>> dimensions;
  ElementType type;
  std::string units = {};
  std::optional<int64_t> fill_value = {};
};

struct FileLayout {
  std::vector<SmallDataset> small;
  std::vector<LargeDataset> large = {};
};

class Hdf5Writer {
 public:
  /// Collective. Only the root's small datasets count.
  Hdf5Writer(World& world, const PendingFile& file, const FileLayout& layout,
             const std::string& command_line);
  Hdf5Writer(const Hdf5Writer&) = delete;
  Hdf5Writer& operator=(const Hdf5Writer&) = delete;
  /// Abandons a file that was not closed, since closing would wait for the other ranks.
  ~Hdf5Writer();

  /// `rows` is in host memory.
  void write_rows(const std::string& dataset, int64_t first_row, const Block& rows);

  /// Collective.
  void close();

 private:
  World& world_;
  std::string final_path_;
  hdf5::Handle file_;
  std::map<std::string, hdf5::Handle> datasets_;
};

}  // namespace rankwise::io
