// Apart from error.hpp, because nvcc cannot compile fmt's checked format strings.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace rankwise {

/// What a user can change to get past an error. Each front end spells the option in its own way.
struct Remedy {
  std::string option;
  std::string advice;  ///< Has "{}" where the option and its value go.
  std::string value = {};
};

/// `what` is the cause alone.
class Failure : public std::runtime_error {
 public:
  using runtime_error::runtime_error;

  std::vector<Remedy> remedies;

  /// The cause and the remedies. `spell(remedy)` is empty for an option that the front end lacks.
  template <class Spell>
  std::string describe(Spell spell) const {
    std::string text = what();
    const char* separator = "; ";
    for (Remedy remedy : remedies) {
      const std::string spelled = spell(remedy);
      if (spelled.empty()) continue;
      text += separator + remedy.advice.replace(remedy.advice.find("{}"), 2, spelled);
      separator = ", or ";
    }
    return text;
  }
};

/// Adds a remedy, as in `throw bad_input(...) | Remedy{"memory", "raise {}"}`.
template <class Kind>
requires std::is_base_of_v<Failure, Kind> Kind operator|(Kind failure, Remedy remedy) {
  failure.remedies.push_back(std::move(remedy));
  return failure;
}

/// A failure of the machine or of a library. Only the rank that meets it knows of it.
class Fault : public Failure {
 public:
  using Failure::Failure;
};

}  // namespace rankwise
