// Arrays that the ranks fill part by part, on their way to a file.
#pragma once

#include "src/io/tables/text_dictionary.hpp"
#include "src/io/writing/held_parts.hpp"
#include "src/io/writing/output.hpp"

namespace rankwise::io {

/// Cells that stand side by side in each line of a table. Those of line `l` start at the offset
/// `first + l / repeats * width` of a dataset, in C order.
struct CsvField {
  size_t dataset = 0;
  int64_t first = 0;
  int64_t width = 1;
  int64_t repeats = 1;
  /// In place of all that, appends the one cell of a line. Threads call it at once.
  std::function<void(int64_t line, std::string& csv)> compute = {};
  /// With that, gives the same cells for Parquet.
  std::function<TypedColumn(Range lines)> compute_typed = {};
};

struct CsvTable {
  int64_t lines = 0;
  std::vector<std::string> header = {};  ///< A name for each cell of a line.
  std::vector<CsvField> fields = {};

  /// For a field of one cell.
  void add(std::string name, CsvField field) {
    header.push_back(std::move(name));
    fields.push_back(std::move(field));
  }
};

/// Parts that HDF5 cannot take at once are held until the end. For CSV, ranks then take the lines in rounds:
/// each fetches the cells of its share, and makes their text with all its threads.
class Results {
 public:
  /// Collective. Datasets are counted among the layout's large ones. Those in `texts` are
  /// given as codes, of which a negative one is missing.
  Results(ReadTeam team, Output& output, FileLayout layout, std::map<size_t, TextDictionary> texts = {});
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  /// `values` are in host memory.
  void write(size_t dataset, const Box& box, const std::byte* values);

  /// Collective. Only CSV and Parquet ask for the table. A .npy file gets the first dataset.
  void close(const std::function<CsvTable()>& table);

 private:
  struct FieldCells;

  void write_npy();
  void write_lines(const CsvTable& table);
  /// Collective. For this rank's share of some lines.
  std::vector<FieldCells> fetch(const CsvTable& table, const std::function<Range(int rank)>& lines_of) const;
  /// Collective.
  TextList texts_of(size_t dataset, std::span<const std::byte> codes) const;

  ReadTeam team_;
  Output& output_;
  std::vector<LargeDataset> datasets_;
  std::map<size_t, TextDictionary> texts_;
  std::optional<Hdf5Writer> writer_;
  HeldParts held_{team_};
};

/// Appends an element as a cell of CSV, which is empty for a missing one.
void append_element(std::string& csv, const std::byte* element, const KeyFormat& format);

}  // namespace rankwise::io
