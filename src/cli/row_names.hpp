// What `--id` gives for each row of a file: text or numbers, on every rank.
#pragma once

#include "src/io/sources/key_arrays.hpp"
#include "src/io/writing/results.hpp"

namespace rankwise::cli {

class RowNames {
 public:
  /// Collective. `names` has one axis, and is for the rows from `first_row` on.
  RowNames(io::KeyArray names, int64_t first_row, int threads, bool spells_dates);

  /// As the last of the large datasets, whose position it returns.
  size_t add_to(io::FileLayout& layout, std::map<size_t, io::TextDictionary>& texts, const std::string& name,
                const std::vector<std::pair<std::string, int64_t>>& dimensions, bool has_gaps) const;

  // A row of -1 has no name.

  /// As that dataset takes them.
  std::vector<int64_t> elements(std::span<const int64_t> rows) const;
  void append_cell(std::string& csv, int64_t row) const;
  io::TypedColumn column(const std::string& name, std::span<const int64_t> rows) const;

 private:
  int64_t element(int64_t row) const { return row < 0 ? gap_ : elements_[row - first_row_]; }

  int64_t first_row_;
  std::optional<io::TextDictionary> texts_;
  Array::Description description_;
  std::vector<int64_t> elements_;  ///< Codes of texts, or the bits of numbers.
  int64_t gap_;
};

}  // namespace rankwise::cli
