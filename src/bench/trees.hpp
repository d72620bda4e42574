// The benchmark cases of decision trees.
#pragma once

#include "src/bench/case.hpp"

namespace rankwise::tree {

std::vector<Case> cases();

}  // namespace rankwise::tree
