// Writes a flat HDF5 file that also opens as netCDF-4.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "comm/world.hpp"
#include "kernels/runtime/view.hpp"
#include "src/core/base/array.hpp"
#include "src/core/base/column.hpp"
#include "src/io/hdf5/hdf5.hpp"
#include "src/io/text/text_list.hpp"
#include "src/io/writing/pending_file.hpp"
#include "src/io/writing/write_behind.hpp"

namespace rankwise::io {

/// Of results and converted files.
inline constexpr int32_t format_version = 1;

/// One-dimensional, and written by the root. One that has its dimension's name is that coordinate.
struct SmallDataset {
  std::string name;
  std::string dimension;
  Column values;
  Attributes attributes = {};
};

/// Each rank writes its own parts.
struct LargeDataset {
  std::string name;
  std::vector<std::pair<std::string, int64_t>> dimensions;
  ElementType type;
  Attributes attributes = {};
  std::optional<uint64_t> fill_value = {};  ///< The bits of an integer. That of floats is NaN.
  std::map<std::string, double> numbers = {};

  Shape shape() const;
};

struct FileLayout {
  std::vector<SmallDataset> small;
  std::vector<LargeDataset> large = {};
  /// Of the root, besides those that every file has.
  Attributes texts = {};
  std::map<std::string, int64_t> numbers = {};
  /// The large datasets that have their axes refer to these.
  std::vector<AuxiliaryCoordinate> auxiliaries = {};
  std::optional<GridMapping> grid_mapping = {};
  int32_t version = format_version;
};

class Hdf5Writer {
 public:
  /// Collective. Only the root's small datasets count.
  Hdf5Writer(World& world, const PendingFile& file, const FileLayout& layout,
             const std::string& command_line);
  Hdf5Writer(Hdf5Writer&&) = default;
  Hdf5Writer& operator=(const Hdf5Writer&) = delete;
  /// Abandons a file that was not closed, since closing would wait for the other ranks.
  ~Hdf5Writer();

  /// `values` are in host memory.
  void write(const std::string& dataset, const Box& box, ElementType type, const std::byte* values);

  /// Collective.
  void close();

  /// Collective. Adds a dataset of text. `piece` is collective too, and
  /// gives the root the texts of a range.
  void add_text_after_closing(const LargeDataset& frame, const std::function<TextList(Range)>& piece);

 private:
  World& world_;
  std::string path_;
  std::string final_path_;
  std::unique_ptr<OpenFolder> folder_ = std::make_unique<OpenFolder>(path_);
  WriteBehind behind_;
  hdf5::Handle file_;
  std::map<std::string, hdf5::Handle> datasets_;
};

}  // namespace rankwise::io
