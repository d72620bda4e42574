// The benchmark cases of apsp.
#pragma once

#include <vector>

#include "src/bench/case.hpp"

namespace rankwise::apsp {

std::vector<Case> dense_cases();
std::vector<Case> sparse_cases();

}  // namespace rankwise::apsp
