// Numbers for the different texts of a column.
#pragma once

#include <map>
#include <string>
#include <vector>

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
    std::vector<int64_t> place_of_code;
  };

  Order order() const {
    Order order{std::vector<std::string>(known_.size()), std::vector<int64_t>(known_.size())};
    int64_t place = 0;
    for (const auto& [text, code] : known_)
      order.texts[order.place_of_code[code] = are_declared_ ? code : place++] = text;
    return order;
  }

 private:
  bool are_declared_;
  std::map<std::string, int64_t, std::less<>> known_;
};

}  // namespace rankwise::io
