#pragma once

#include <vector>

#include "src/run/case.hpp"

namespace rankwise::group {

std::vector<Case> cases();

}  // namespace rankwise::group
