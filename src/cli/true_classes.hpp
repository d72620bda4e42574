// The classes that predictions are scored against.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <unordered_map>

#include "src/cli/invocation.hpp"
#include "src/io/sources/labels.hpp"

namespace rankwise::cli {

class TrueClasses {
 public:
  /// Collective. Tells of labels that are missing or no class, and refuses them if none is a class. `truth`
  /// must outlive it.
  TrueClasses(const Invocation& invocation, const io::Classes& classes, const io::KeyArray& truth);

  /// Counts this rank's predictions for the rows from `first` on.
  void add(int64_t first, std::span<const int64_t> predicted);

  /// Collective. None if no row has a label.
  std::optional<double> accuracy() const;
  /// Collective. Adds `correct` and `accuracy`, and tells the user. Returns false if no row has a label.
  bool score(nlohmann::ordered_json& result) const;
  /// Collective. [true][predicted], on the root.
  std::vector<std::vector<int64_t>> confusion() const;

 private:
  /// Collective. The rows that are right, and those that have a label.
  std::pair<int64_t, int64_t> totals() const;

  World& world_;
  const Logger& logger_;
  io::Classes::Finder classes_of_;
  int64_t known_ = 0;
  std::vector<int64_t> correct_;                   ///< By class.
  std::unordered_map<int64_t, int64_t> mistakes_;  ///< By the cell of the confusion matrix.
};

void tell_of_missing_truth(const Logger& logger, const io::KeyArray& truth, int64_t missing);

}  // namespace rankwise::cli
