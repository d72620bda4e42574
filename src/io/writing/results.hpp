// Arrays that the ranks fill part by part, on their way to HDF5 or to CSV.
#pragma once

#include <functional>

#include "src/core/base/array.hpp"
#include "src/io/writing/output.hpp"

namespace rankwise::io {

/// For CSV each rank keeps its parts in host memory, and the root fetches a page at a time as it prints.
class Results {
 public:
  /// Collective.
  Results(World& world, Output& output, FileLayout layout);

  /// `values` are in host memory, and `dataset` counts the layout's large ones.
  void write(size_t dataset, const Box& box, const std::byte* values);

  /// Collective. For CSV, calls `print_table` on the root, which uses the two below.
  void close(const std::function<void()>& print_table);

  /// The cell at `offset` in C order. It is empty for a missing value. A page is dropped whenever it has been
  /// asked for as many cells as it has.
  std::string csv_cell(size_t dataset, int64_t offset);
  void print_line(const std::vector<std::string>& cells);

 private:
  struct Part {
    size_t dataset;
    Box box;
    std::string bytes;
  };

  struct PageName {
    int64_t dataset = -1;  ///< Negative once the table is printed.
    int64_t number = 0;

    bool operator<(const PageName& other) const {
      return std::pair(dataset, number) < std::pair(other.dataset, other.number);
    }
  };

  struct Page {
    std::vector<std::byte> cells;
    int64_t reads_left = 0;
  };

  /// Collective. Only the root gets the cells.
  Page gather(PageName name);

  World& world_;
  Output& output_;
  FileLayout layout_;
  std::optional<Hdf5Writer> writer_;
  std::vector<Part> parts_;
  std::map<PageName, Page> pages_;
  std::string text_;
};

/// An element as a cell of CSV.
std::string number_cell(const std::byte* elements, int64_t index, const KeyFormat& format);

/// The dimensions of a result that has the axes of an input. Adds their coordinates and their grid to
/// `layout`, but none along the axis `spent`, and renames those that meet a name in `taken`.
std::vector<std::pair<std::string, int64_t>> carry_axes(const Array::Description& input, FileLayout& layout,
                                                        std::vector<std::string> taken, int64_t spent);

}  // namespace rankwise::io
