// Numbers for the different texts of a column.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "src/io/crew.hpp"

namespace rankwise::io {

class TextCodes {
 public:
  /// Those that a file declares are all there are, and keep their order. Others are sorted by bytes.
  explicit TextCodes(const std::vector<std::string>& declared = {}) : are_declared_(!declared.empty()) {
    for (const std::string& text : declared) add(text);
  }

  /// Returns a provisional code.
  int64_t add(std::string_view text) {
    auto found = known_.find(text);
    if (found == known_.end()) found = known_.emplace(text, std::ssize(known_)).first;
    return found->second;
  }

  struct Order {
    std::vector<std::string> texts;
    /// For each set of provisional codes.
    std::vector<std::vector<int64_t>> place_of_code;
  };

  Order order() &&;
  /// Collective. The common order of what all tasks have found. `own` has one for each task of this rank.
  static Order join(const Crew& crew, int64_t tasks, std::vector<TextCodes> own,
                    const std::vector<std::string>& declared = {});

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  bool are_declared_;
  std::unordered_map<std::string, int64_t, Hash, std::equal_to<>> known_;
};

}  // namespace rankwise::io
