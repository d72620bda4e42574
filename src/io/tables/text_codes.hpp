// Numbers for the different texts of a column.
#pragma once

#include <string>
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
  int64_t add(std::string_view text);
  int64_t size() const { return std::ssize(texts_); }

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
  /// Open addressing, at most half full.
  struct Slot {
    uint64_t hash = 0;
    int64_t code = -1;
  };

  void grow();

  bool are_declared_;
  std::vector<std::string> texts_;  ///< By code.
  std::vector<Slot> slots_;
};

}  // namespace rankwise::io
