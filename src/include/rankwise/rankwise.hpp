// The whole library. docs/library.md is its guide.
#pragma once

#include "rankwise/centrality.hpp"
#include "rankwise/checkpoint.hpp"
#include "rankwise/climate.hpp"
#include "rankwise/error.hpp"
#include "rankwise/group.hpp"
#include "rankwise/neighbors.hpp"
#include "rankwise/paths.hpp"
#include "rankwise/percentile.hpp"
#include "rankwise/tree.hpp"
