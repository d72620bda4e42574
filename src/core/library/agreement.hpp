// Whether all ranks were given the same.
#pragma once

#include <algorithm>

#include "comm/world.hpp"

namespace rankwise {

/// Collective. Refuses if the ranks have different texts.
inline void require_same(World& world, const std::string& what, const std::string& text) {
  const std::vector<size_t> hashes = world.all_gather(std::hash<std::string>()(text));
  const auto other = std::ranges::adjacent_find(hashes, std::not_equal_to());
  if (other == hashes.end()) return;
  const std::vector<std::string> texts = world.all_gather_text(text);
  const auto rank = other + 1 - hashes.begin();
  constexpr int longest = 200;
  throw wrong_usage("the ranks differ in {}: rank 0 has {:.{}}, and rank {} has {:.{}}", what, texts.front(),
                    longest, rank, texts[rank], longest);
}

}  // namespace rankwise
