// The cases of all jobs, and the options by which `generate` and `bench` vary them.
#pragma once

#include "src/bench/case.hpp"
#include "src/cli/arguments.hpp"

namespace rankwise::cli {

std::vector<Case> all_cases();
Case find_case(const std::string& name);
std::string describe_cases();

OptionGroup options_for_cases();
CaseSettings case_settings(const Arguments& arguments, const Case& chosen);

}  // namespace rankwise::cli
