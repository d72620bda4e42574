// Rounds of collectives and of parallel writing on known numbers, which show whether a site is set up right.
#pragma once

#include "src/core/base/context.hpp"

namespace rankwise::cli {

struct SiteCheck {
  std::string name;
  int64_t bytes = 0;   ///< Of one rank.
  double seconds = 0;  ///< On the slowest rank.
};

/// Both are collective, and refuse if a number comes out wrong.
std::vector<SiteCheck> check_collectives(const JobContext& context);
/// Writes a file in `folder`, reads it back on other ranks, and removes it.
std::vector<SiteCheck> check_file_system(const JobContext& context, const std::string& folder);

}  // namespace rankwise::cli
