// Options that choose parts of an input: its rows, and the columns that hold keys or labels.
#pragma once

#include "src/cli/invocation.hpp"
#include "src/io/sources/key_arrays.hpp"

namespace rankwise::cli {

/// What `--rows` says, or an option like it.
struct RowChoice {
  int64_t begin = 0;
  std::optional<int64_t> end;
  std::string option = "rows";

  static std::optional<RowChoice> read(const Arguments& arguments, const std::string& option = "rows");

  /// Refuses rows that the array does not have.
  Range within(const Array::Description& array) const;
};

/// What `--time` or `--base` says.
std::optional<Period> read_period(const Arguments& arguments, const std::string& option);

/// Opens a source, and is told whether that is the input's own file.
using OpenKeys = std::function<std::vector<io::KeyArray>(const io::Source&, bool is_own)>;

/// For an option that takes a SELECTION in the file of `input`, or else a SOURCE. `otherwise` is its default.
std::vector<io::KeyArray> open_named(const Invocation& invocation, const std::string& option,
                                     const io::Source& input, const OpenKeys& open,
                                     const std::string& otherwise = "");

/// In the usual way. Those in the input's own file are claimed in `options`.
std::vector<io::KeyArray> open_named(const Invocation& invocation, const std::string& option,
                                     const io::Source& input, io::ReadOptions& options,
                                     const std::string& otherwise = "");

/// Those of `options_for_reading`, and those that choose rows and columns.
OptionGroup options_for_arrays();

}  // namespace rankwise::cli
