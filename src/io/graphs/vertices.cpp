#include "src/io/graphs/vertices.hpp"

#include <algorithm>
#include <numeric>

namespace rankwise::io {
namespace {

template <class T>
std::vector<int64_t> sorting_order(const std::vector<T>& values) {
  if (std::ranges::is_sorted(values)) return {};
  std::vector<int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t position) -> const T& { return values[position]; });
  return order;
}

template <class T>
int64_t count_less(const std::vector<T>& values, const std::vector<int64_t>& order, const auto& wanted) {
  if (order.empty()) return std::lower_bound(values.begin(), values.end(), wanted) - values.begin();
  return std::ranges::partition_point(order, [&](int64_t position) { return values[position] < wanted; }) -
         order.begin();
}

}  // namespace

Vertices::Vertices(std::vector<int64_t> ids) : ids_(std::move(ids)), order_(sorting_order(ids_)) {}

Vertices::Vertices(std::vector<std::string> names)
    : names_(std::move(names)), order_(sorting_order(names_)) {}

std::optional<int64_t> Vertices::repeated() const {
  for (int64_t rank = 1; rank < size() && consecutive_.empty(); ++rank) {
    const int64_t a = sorted(rank - 1);
    const int64_t b = sorted(rank);
    if (has_names() ? names_[a] == names_[b] : ids_[a] == ids_[b]) return b;
  }
  return std::nullopt;
}

Column Vertices::column(const std::vector<int64_t>& positions) const {
  const auto gather = [&](auto value_at) {
    std::vector<decltype(value_at(0))> values(positions.size());
    std::ranges::transform(positions, values.begin(), value_at);
    return values;
  };
  if (has_names()) return gather([&](int64_t position) { return names_[position]; });
  return gather([&](int64_t position) { return id(position); });
}

std::vector<int64_t> Vertices::all_positions() const {
  std::vector<int64_t> positions(size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

int64_t Vertices::count_below(int64_t wanted) const {
  if (!ids_.empty()) return count_less(ids_, order_, wanted);
  return std::clamp(wanted, consecutive_.begin, consecutive_.end) - consecutive_.begin;
}

std::optional<int64_t> Vertices::position_of_name(std::string_view wanted) const {
  const int64_t rank = count_less(names_, order_, wanted);
  return rank < size() && names_[sorted(rank)] == wanted ? std::optional(sorted(rank)) : std::nullopt;
}

std::optional<int64_t> Vertices::position_of_id(int64_t wanted) const {
  const int64_t rank = count_below(wanted);
  return rank < size() && id(sorted(rank)) == wanted ? std::optional(sorted(rank)) : std::nullopt;
}

std::vector<int64_t> Vertices::positions_of_ids(int64_t first, int64_t last) const {
  std::vector<int64_t> positions;
  for (int64_t rank = count_below(first); rank < size() && id(sorted(rank)) <= last; ++rank)
    positions.push_back(sorted(rank));
  return positions;
}

}  // namespace rankwise::io
