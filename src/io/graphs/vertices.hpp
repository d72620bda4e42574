// The names of a graph's vertices, in the order of their positions.
#pragma once

#include <limits>
#include <optional>
#include <string_view>

#include "kernels/runtime/range.hpp"
#include "src/io/arrays/column.hpp"
#include "src/io/sources/source.hpp"
#include "src/run/console.hpp"

namespace rankwise::io {

class Vertices {
 public:
  /// Predecessors are positions in int32.
  static constexpr int64_t most = std::numeric_limits<int32_t>::max();

  Vertices() = default;
  /// Consecutive ids, which take no memory.
  explicit Vertices(Range ids) : consecutive_(ids) {}
  /// Distinct, in any order.
  explicit Vertices(std::vector<int64_t> ids);
  explicit Vertices(std::vector<std::string> names);
  /// Ids if all labels are plain integers, and names otherwise. Refuses one that comes twice in `origin`.
  static Vertices labelled(std::vector<std::string> labels, const std::string& origin);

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

  std::optional<int64_t> find(std::string_view name) const;
  /// Refuses a name that is no vertex, saying that it came from `origin`.
  int64_t require(std::string_view name, std::string_view origin) const;

  /// The positions, in the order given, of a comma list of vertices and ranges of ids, or of those in a
  /// SOURCE.
  std::vector<int64_t> select(const std::string& list, const ReadOptions& options,
                              const Console& console) const;
  /// Whether `select` would read `list` as a SOURCE.
  bool names_a_file(const std::string& list) const { return !find(list) && Source::exists(list); }

 private:
  int64_t id(int64_t position) const { return ids_.empty() ? consecutive_.begin + position : ids_[position]; }
  /// The position of the vertex that has `rank` others before it when they are sorted.
  int64_t sorted(int64_t rank) const { return order_.empty() ? rank : order_[rank]; }
  /// How many ids are lower than `wanted`.
  int64_t count_below(int64_t wanted) const;

  Range consecutive_;
  std::vector<int64_t> ids_;
  std::vector<std::string> names_;
  std::vector<int64_t> order_;  ///< Empty if they are sorted.
};

}  // namespace rankwise::io
