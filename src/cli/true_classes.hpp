// The classes that predictions are scored against.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "src/io/sources/labels.hpp"

namespace rankwise::cli {

class TrueClasses {
 public:
  /// Tells of labels that are missing or no class, and refuses them if none is a class.
  TrueClasses(const Logger& logger, int threads, const io::Classes& classes, const io::KeyArray& truth);

  /// As `Classes::find` gives them.
  const std::vector<int64_t>& of_rows() const { return of_rows_; }

  /// Adds `correct` and `accuracy`, and tells the user. Returns false if no row has a label.
  bool score(const std::vector<int64_t>& predicted, nlohmann::ordered_json& result) const;

 private:
  const Logger& logger_;
  std::vector<int64_t> of_rows_;
};

void tell_of_missing_truth(const Logger& logger, const io::KeyArray& truth, int64_t missing);

}  // namespace rankwise::cli
