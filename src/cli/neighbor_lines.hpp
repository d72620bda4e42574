// Neighbours as the lines of a table, or as the lists of a raw file.
#pragma once

#include "src/cli/knn_input.hpp"

namespace rankwise::cli {

/// Cells are the places of all lists, one after another. Queries count the empty rows of their file too.
struct ListShape {
  int64_t queries = 0;
  int64_t k = 0;                      ///< 0 with a radius,
  std::vector<int64_t> offsets = {};  ///< and then these cut the cells.

  int64_t first_cell(int64_t query) const { return k > 0 ? query * k : offsets[query]; }
  int64_t cells() const { return first_cell(queries); }
  int64_t query_of(int64_t cell) const {
    return k > 0 ? cell / k : std::ranges::upper_bound(offsets, cell) - offsets.begin() - 1;
  }
};

/// All but `add` are collective. The arguments must outlive it.
class NeighborLines {
 public:
  NeighborLines(io::Output& output, const KnnInput& input, const ListShape& shape, int threads);

  /// This rank's cells of a round, from `first` on. A row of -1 is none.
  void add(int64_t first, std::span<const int64_t> rows, std::span<const double> distances);
  void end_round();
  void close();

 private:
  void add_text(int64_t first, std::span<const int64_t> rows, std::span<const double> distances);
  void add_columns(int64_t first, std::span<const int64_t> rows, std::span<const double> distances);
  void add_indices(int64_t first, std::span<const int64_t> rows);
  /// For .ivecs: those of the lists that start at `cell`, of which all but one are empty.
  void append_lengths(std::string& bytes, int64_t cell) const;

  io::Output& output_;
  const KnnInput& input_;
  const ListShape& shape_;
  int threads_;
  int64_t first_query_;
  std::string header_;
  std::vector<std::string> pieces_;
  std::vector<io::TypedColumn> columns_;
};

}  // namespace rankwise::cli
