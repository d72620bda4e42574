// From the sums of pairs, as `weigh` makes them, to weighted statistics.
#pragma once

#include "rankwise/options.hpp"
#include "src/core/device_stager.hpp"

namespace rankwise::group {

inline constexpr std::array weighted_statistics{Statistic::count, Statistic::sum, Statistic::mean};

/// Takes the count and the sum of whole pairs, and gives `sink` the statistics above, without the last axis.
BoxSink dividing_pairs(const BoxSink& sink);

}  // namespace rankwise::group
