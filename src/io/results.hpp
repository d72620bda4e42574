// Arrays that the ranks fill part by part, on their way to HDF5 or to CSV.
#pragma once

#include "src/io/array.hpp"
#include "src/io/output.hpp"

namespace rankwise::io {

/// For CSV the root gathers the arrays whole, in host memory.
class Results {
 public:
  /// Collective.
  Results(World& world, Output& output, FileLayout layout);

  /// `values` are in host memory, and `dataset` counts the layout's large ones.
  void write(size_t dataset, const Box& box, const std::byte* values);

  /// Collective. Returns whether this rank now has the cells of a CSV table to print.
  bool close();

  /// The cell at `offset` in C order. It is empty for a missing value.
  std::string csv_cell(size_t dataset, int64_t offset) const;
  /// Adds a line to the CSV table, whose text leaves in large pieces and with `flush`.
  void print_line(const std::vector<std::string>& cells);
  void flush();

 private:
  struct Part {
    size_t dataset;
    Box box;
    std::string bytes;
  };

  void gather_from(int rank, int64_t parts);

  World& world_;
  Output& output_;
  FileLayout layout_;
  std::optional<Hdf5Writer> writer_;
  std::vector<Part> parts_;
  std::vector<std::vector<std::byte>> gathered_;
  std::string text_;
};

/// An element as a cell of CSV.
std::string number_cell(const std::byte* elements, int64_t index, const KeyFormat& format);

/// The dimensions of a result that has the axes of an input. Adds their coordinates to `layout`, and renames
/// those that meet a name in `taken`.
std::vector<std::pair<std::string, int64_t>> carry_axes(const Array::Description& input, FileLayout& layout,
                                                        std::vector<std::string> taken);

}  // namespace rankwise::io
