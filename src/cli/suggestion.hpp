// The word that a user may have meant.
#pragma once

#include <string>
#include <vector>

namespace rankwise::cli {

/// Such as "; did you mean --label?", or nothing if none of `known` is near.
std::string suggestion(const std::string& typed, const std::vector<std::string>& known);

}  // namespace rankwise::cli
