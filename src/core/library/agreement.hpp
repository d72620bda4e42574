// Whether all ranks were given the same.
#pragma once

#include <algorithm>

#include "comm/world.hpp"

namespace rankwise {

/// Collective. Refuses if the ranks have different texts. Otherwise returns the `count` of each.
inline std::vector<int64_t> require_same(World& world, const std::string& what, const std::string& text,
                                         int64_t count = 0) {
  std::vector<int64_t> hashes;
  std::vector<int64_t> counts;
  for (const auto& each :
       world.all_gather(std::array{static_cast<int64_t>(std::hash<std::string>()(text)), count})) {
    hashes.push_back(each[0]);
    counts.push_back(each[1]);
  }
  const auto other = std::ranges::adjacent_find(hashes, std::not_equal_to());
  if (other == hashes.end()) return counts;
  const std::vector<std::string> texts = world.all_gather_text(text);
  const auto rank = other + 1 - hashes.begin();
  constexpr int longest = 200;
  throw wrong_usage("the ranks differ in {}: rank 0 has {:.{}}, and rank {} has {:.{}}", what, texts.front(),
                    longest, rank, texts[rank], longest);
}

/// Of lists whose items have no padding.
template <class... Lists>
size_t checksum_of_lists(const Lists&... lists) {
  size_t checksum = 0;
  for (const std::span bytes : {std::as_bytes(std::span(lists))...})
    checksum = 31 * checksum +
               std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  return checksum;
}

/// Collective. Refuses if the ranks have different ones.
template <class... Lists>
void require_same_lists(World& world, const std::string& what, const Lists&... lists) {
  if (world.size() > 1)
    require_same(world, what, fmt::format("the checksum {:x}", checksum_of_lists(lists...)));
}

}  // namespace rankwise
