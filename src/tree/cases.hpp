// The benchmark cases of decision trees.
#pragma once

#include "src/run/case.hpp"

namespace rankwise::tree {

std::vector<Case> cases();

}  // namespace rankwise::tree
