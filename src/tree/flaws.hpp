// Whether a stored tree can be trusted.
#pragma once

#include "rankwise/tree.hpp"

namespace rankwise::tree {

/// What makes the tree unusable, or "". Whatever passes can be walked without leaving its lists.
std::string find_flaw(const Tree& tree);

}  // namespace rankwise::tree
