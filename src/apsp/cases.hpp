// The benchmark cases of apsp.
#pragma once

#include <vector>

#include "src/run/case.hpp"

namespace rankwise::apsp {

std::vector<Case> cases();

}  // namespace rankwise::apsp
