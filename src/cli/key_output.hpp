// The keys of groups: as the one array by which rows are grouped, and as users see them in a result.
#pragma once

#include "src/group/composite.hpp"
#include "src/io/sources/key_arrays.hpp"
#include "src/io/writing/results.hpp"

namespace rankwise::cli {

class Keys {
 public:
  /// Collective. `parts` must outlive it.
  Keys(const Context& context, const std::vector<io::KeyArray>& parts);

  Array& array() const { return composite_ ? *composite_ : *parts_.front().array; }

  /// The rest need the order keys of this rank's range of the groups. Collective.
  void set_groups(const std::vector<uint64_t>& own_keys, Range own, int64_t total, int64_t rows_without_key);

  int64_t groups() const { return total_; }

  /// The names of their datasets, and of the dimension of groups.
  std::vector<std::string> taken_names() const;
  /// Comes after the other datasets, for which the keys become coordinates.
  void add_to(io::FileLayout& layout);
  void write(io::Results& results) const;

  std::vector<std::string> csv_header() const;
  std::vector<std::string> csv_cells(io::Results& results, int64_t group) const;
  /// For a message, of one of this rank's groups.
  std::string describe(int64_t group) const;

  static constexpr const char* dimension = "group";

 private:
  struct Column {
    std::string dataset;
    std::vector<std::byte> own;      ///< Elements of the key's type.
    std::vector<std::string> texts;  ///< Of all groups, on the root.
    size_t index = 0;                ///< Among the large datasets.
  };

  Context context_;
  const std::vector<io::KeyArray>& parts_;
  std::unique_ptr<group::Composite> composite_;
  std::vector<Column> columns_;
  Range own_;
  int64_t total_ = 0;
};

}  // namespace rankwise::cli
