// The keys of groups, as users see them in a result.
#pragma once

#include "src/io/sources/key_arrays.hpp"
#include "src/io/writing/results.hpp"

namespace rankwise::cli {

class Keys {
 public:
  /// `parts` must outlive it.
  explicit Keys(const std::vector<io::KeyArray>& parts);

  /// These three come first, in this order.
  void set_groups(int64_t total) { total_ = total; }
  void take(size_t part, Range groups, const std::byte* values);
  /// Collective.
  void gather_texts(World& world);

  int64_t groups() const { return total_; }

  /// The names of their datasets, and of the dimension of groups.
  std::vector<std::string> taken_names() const;
  /// Comes after the other datasets, for which the keys become coordinates.
  void add_to(io::FileLayout& layout);
  void write(io::Results& results) const;

  std::vector<std::string> csv_header() const;
  std::vector<std::string> csv_cells(io::Results& results, int64_t group) const;

  static constexpr const char* dimension = "group";

 private:
  struct Column {
    std::string dataset;
    std::vector<std::byte> own;      ///< Elements of the key's type.
    std::vector<std::string> texts;  ///< Of all groups, on the root.
    size_t index = 0;                ///< Among the large datasets.
  };

  const std::vector<io::KeyArray>& parts_;
  std::vector<Column> columns_;
  std::vector<Range> own_;  ///< The groups whose keys this rank has taken.
  int64_t total_ = 0;
};

}  // namespace rankwise::cli
