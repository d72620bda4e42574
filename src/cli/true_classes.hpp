// The classes that predictions are scored against.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <unordered_map>

#include "src/io/sources/labels.hpp"

namespace rankwise::cli {

class TrueClasses {
 public:
  /// Tells of labels that are missing or no class, and refuses them if none is a class.
  TrueClasses(const Logger& logger, int threads, const io::Classes& classes, const io::KeyArray& truth);

  /// Counts this rank's predictions for the rows from `first` on.
  void add(int64_t first, std::span<const int64_t> predicted);

  /// Collective. Adds `correct` and `accuracy`, and tells the user. Returns false if no row has a label.
  bool score(World& world, nlohmann::ordered_json& result) const;
  /// Collective. [true][predicted], on the root.
  std::vector<std::vector<int64_t>> confusion(World& world) const;

 private:
  const Logger& logger_;
  std::vector<int64_t> of_rows_;  ///< As `Classes::find` gives them.
  int64_t known_ = 0;
  std::vector<int64_t> correct_;                   ///< By class.
  std::unordered_map<int64_t, int64_t> mistakes_;  ///< By the cell of the confusion matrix.
};

void tell_of_missing_truth(const Logger& logger, const io::KeyArray& truth, int64_t missing);

}  // namespace rankwise::cli
