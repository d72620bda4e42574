// The commands of the program.
#pragma once

#include <vector>

#include "src/cli/invocation.hpp"

namespace rankwise::cli {

struct Command {
  std::string name;
  std::string purpose;
  std::string operands;
  std::string details;
  std::string example;
  std::vector<OptionGroup> options;  ///< Besides those of every command.
  void (*run)(Invocation&);
  bool writes_indices = false;  ///< Whether -o may be .ivecs or .ibin.
};

Command apsp_command();
Command bench_command();
Command generate_command();
Command group_command();
Command inspect_command();
Command knn_command();
Command percentile_command();
Command sort_command();

}  // namespace rankwise::cli
