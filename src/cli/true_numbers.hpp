// The numbers that predictions are scored against.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "src/cli/invocation.hpp"
#include "src/io/sources/key_arrays.hpp"

namespace rankwise::cli {

class TrueNumbers {
 public:
  /// Refuses an infinite one. Tells of missing ones, unless they `are_targets`, which may not be.
  TrueNumbers(const Invocation& invocation, const io::KeyArray& truth, bool are_targets = false);

  /// Takes this rank's next predictions. NaN is none.
  void add(std::span<const double> predicted) {
    fresh_.insert(fresh_.end(), predicted.begin(), predicted.end());
  }
  /// Collective. After it come later rows than any rank has added.
  void end_round();

  /// The root of the mean square, if any row has a number.
  std::optional<double> error() const;
  /// Adds `rmse`, and tells the user.
  void score(nlohmann::ordered_json& result) const;

 private:
  World& world_;
  const Logger& logger_;
  std::vector<double> numbers_;  ///< NaN for a row that has none.
  std::vector<double> fresh_;    ///< What this rank has predicted in this round.
  int64_t scored_ = 0;           ///< The rows of earlier rounds.
  int64_t known_ = 0;
  long double squares_ = 0;
};

}  // namespace rankwise::cli
