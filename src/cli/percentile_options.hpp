// The options that say which percentile is meant.
#pragma once

#include "rankwise/types.hpp"
#include "src/cli/arguments.hpp"

namespace rankwise::cli {

/// Refuses to return none, with `need` as the message.
std::vector<double> read_percents(const Arguments& arguments, const char* need);
PercentileMethod read_method(const Arguments& arguments, PercentileMethod otherwise);
std::optional<int64_t> read_window(const Arguments& arguments);

}  // namespace rankwise::cli
