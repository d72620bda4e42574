// Makes one sorted list of several lists of texts, on one rank.
#pragma once

#include <array>

#include "src/io/sources/read_team.hpp"
#include "src/io/text/text_list.hpp"

namespace rankwise::io {

struct SortedTexts {
  TextList texts;                            ///< The different ones, by their bytes.
  std::vector<std::vector<int64_t>> places;  ///< Among those, of each text of each list.
};

/// The spellings that stand for "false" and for "true" in all their cases. An empty one stands for none.
using BooleanSpellings = std::array<std::string, 2>;

/// With the team's threads, and without its other ranks.
SortedTexts merge_lists(const ReadTeam& team, std::vector<TextList> lists,
                        const BooleanSpellings& booleans = {});

/// The texts that cut `sample` into `parts` of one size. Each starts a part.
std::vector<std::string_view> choose_splitters(std::vector<std::string_view> sample, int64_t parts);

}  // namespace rankwise::io
