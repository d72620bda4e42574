// The benchmark cases of knn.
#pragma once

#include "src/bench/case.hpp"

namespace rankwise::knn {

std::vector<Case> cases();

}  // namespace rankwise::knn
