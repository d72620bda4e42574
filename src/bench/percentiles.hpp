#pragma once

#include <vector>

#include "src/bench/case.hpp"

namespace rankwise::percentile {

std::vector<Case> cases();

}  // namespace rankwise::percentile
