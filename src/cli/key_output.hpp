// The keys of groups, as users see them in a result.
#pragma once

#include "rankwise/options.hpp"
#include "src/io/sources/key_arrays.hpp"
#include "src/io/writing/results.hpp"

namespace rankwise::cli {

class Keys {
 public:
  /// `parts` must outlive it.
  Keys(const std::vector<io::KeyArray>& parts, int threads);

  /// These two come first, in this order.
  void set_groups(int64_t total) { total_ = total; }
  void take(size_t part, Range groups, const std::byte* values);

  int64_t groups() const { return total_; }

  /// The names of their datasets, and of the dimension of groups. Without keys there is one group, and no
  /// such dimension.
  std::vector<std::string> taken_names() const;
  using Dimensions = std::vector<std::pair<std::string, int64_t>>;
  Dimensions with_group_axis(Dimensions others) const;
  /// Collective. Comes after the other datasets, for which the keys become coordinates. Returns the texts of
  /// those datasets that have codes.
  std::map<size_t, io::TextDictionary> add_to(io::FileLayout& layout, World& world);
  /// Lets go of what was taken.
  void write(io::Results& results);

  /// Adds the keys to a table that has so many lines for each group.
  void add_to(io::CsvTable& table, int64_t lines_per_group) const;

 private:
  /// A lone part of dates names the dimension, and is its coordinate.
  bool is_one_calendar_key() const { return parts_.size() == 1 && parts_.front().part; }
  std::string dimension() const { return is_one_calendar_key() ? name_of(*parts_.front().part) : "group"; }
  /// Collective.
  io::SmallDataset coordinate(World& world) const;

  struct Piece {
    Range groups;
    Allocation elements;  ///< Of the key's type.
  };

  struct Column {
    std::string dataset;
    std::vector<Piece> own = {};
    size_t index = 0;  ///< Among the large datasets.
  };

  const std::vector<io::KeyArray>& parts_;
  std::vector<Column> columns_;
  std::unique_ptr<Stream> host_;
  int64_t total_ = 1;
};

}  // namespace rankwise::cli
