// Many short texts in one block of memory.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/runtime/range.hpp"

namespace rankwise::io {

/// No text has a NUL, and one follows each. The letters alone are thus a message between ranks.
class TextList {
 public:
  TextList() = default;
  explicit TextList(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) push_back(text);
  }
  explicit TextList(std::vector<char> letters) : letters_(std::move(letters)) {
    starts_.reserve(std::ranges::count(letters_, '\0') + 1);
    while (starts_.back() < std::ssize(letters_))
      starts_.push_back(starts_.back() + std::ssize(std::string_view(&letters_[starts_.back()])) + 1);
  }

  int64_t size() const { return std::ssize(starts_) - 1; }
  int64_t bytes() const { return starts_.back(); }
  std::string_view operator[](int64_t index) const {
    return {&letters_[starts_[index]], static_cast<size_t>(starts_[index + 1] - starts_[index] - 1)};
  }
  std::vector<char> letters(Range texts) const {
    return {letters_.begin() + starts_[texts.begin], letters_.begin() + starts_[texts.end]};
  }
  std::vector<std::string> strings() const {
    std::vector<std::string> texts(size());
    for (int64_t index = 0; index < size(); ++index) texts[index] = (*this)[index];
    return texts;
  }

  /// A text is two loads away. The second follows the first after a while.
  [[gnu::always_inline]] void prefetch_start(int64_t index) const {
    __builtin_prefetch(starts_.data() + index);
    __builtin_prefetch(starts_.data() + index + 1);
  }
  [[gnu::always_inline]] void prefetch_letters(int64_t index) const {
    __builtin_prefetch(letters_.data() + starts_[index]);
    __builtin_prefetch(letters_.data() +
                       std::min(starts_[index] + 31, bytes()));  // A comparison loads so many.
  }

  void reserve(int64_t texts, int64_t bytes) {
    starts_.reserve(texts + 1);
    letters_.reserve(bytes);
  }
  void push_back(std::string_view text) {
    letters_.insert(letters_.end(), text.begin(), text.end());
    letters_.push_back('\0');
    starts_.push_back(std::ssize(letters_));
  }
  void append(const TextList& later) {
    const int64_t before = bytes();
    letters_.insert(letters_.end(), later.letters_.begin(), later.letters_.end());
    for (const int64_t end : std::span(later.starts_).subspan(1)) starts_.push_back(before + end);
  }
  void clear() {
    letters_.clear();
    starts_.resize(1);
  }

 private:
  std::vector<char> letters_;
  std::vector<int64_t> starts_{0};  ///< Of each text, and of the end.
};

}  // namespace rankwise::io
