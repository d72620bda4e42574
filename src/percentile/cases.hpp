#pragma once

#include <vector>

#include "src/run/case.hpp"

namespace rankwise::percentile {

std::vector<Case> cases();

}  // namespace rankwise::percentile
