// The commands of the program.
#pragma once

#include <vector>

#include "src/cli/invocation.hpp"

namespace rankwise::cli {

/// Those that -o may have, for a result that is a table, and for one that is also an array.
inline const std::vector<std::string> table_extensions{".csv", ".parquet", ".h5", ".hdf5", ".nc"};
inline const std::vector<std::string> array_extensions{".csv", ".parquet", ".npy", ".h5", ".hdf5", ".nc"};

struct Command {
  std::string name;  ///< One word, or two.
  std::string purpose;
  std::string operands;
  std::string details;
  std::string example;
  std::vector<OptionGroup> options;  ///< Besides those of every command.
  void (*run)(Invocation&);
  std::vector<std::string> extensions = table_extensions;
};

Command apsp_command();
Command bench_command();
Command centrality_command();
Command convert_command();
Command doctor_command();
Command exceed_command();
Command generate_command();
Command group_command();
Command inspect_command();
Command knn_command();
Command percentile_command();
Command sort_command();
Command tree_predict_command();
Command tree_show_command();
Command tree_train_command();

}  // namespace rankwise::cli
