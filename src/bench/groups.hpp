#pragma once

#include <vector>

#include "src/bench/case.hpp"

namespace rankwise::group {

std::vector<Case> cases();

}  // namespace rankwise::group
