// The names of a graph's vertices, in the order of their positions.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/runtime/range.hpp"
#include "src/core/base/column.hpp"

namespace rankwise::io {

class Vertices {
 public:
  Vertices() = default;
  /// Consecutive ids, which take no memory.
  explicit Vertices(Range ids) : consecutive_(ids) {}
  /// Distinct, in any order.
  explicit Vertices(std::vector<int64_t> ids);
  explicit Vertices(std::vector<std::string> names);

  /// The position of one that comes twice.
  std::optional<int64_t> repeated() const;

  int64_t size() const { return consecutive_.size() + std::ssize(ids_) + std::ssize(names_); }
  /// Empty if the vertices are listed.
  Range consecutive() const { return consecutive_; }
  bool has_names() const { return !names_.empty(); }
  std::string name(int64_t position) const {
    return has_names() ? names_[position] : std::to_string(id(position));
  }
  Column column(const std::vector<int64_t>& positions) const;
  std::vector<int64_t> all_positions() const;

  /// Only with names.
  std::optional<int64_t> position_of_name(std::string_view wanted) const;
  /// Only without names, as is the next.
  std::optional<int64_t> position_of_id(int64_t wanted) const;
  /// The positions of the ids from `first` to `last`, in the order of the ids.
  std::vector<int64_t> positions_of_ids(int64_t first, int64_t last) const;

  /// The position of the vertex that has `rank` others before it when they are sorted.
  int64_t sorted(int64_t rank) const { return order_.empty() ? rank : order_[rank]; }
  /// Only without names.
  int64_t id(int64_t position) const { return ids_.empty() ? consecutive_.begin + position : ids_[position]; }

 private:
  /// How many ids are lower than `wanted`.
  int64_t count_below(int64_t wanted) const;

  Range consecutive_;
  std::vector<int64_t> ids_;
  std::vector<std::string> names_;
  std::vector<int64_t> order_;  ///< Empty if they are sorted.
};

}  // namespace rankwise::io
