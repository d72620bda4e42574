#include "src/io/tables/text_codes.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <numeric>

namespace rankwise::io {

int64_t TextCodes::add(std::string_view text) {
  if (2 * texts_.size() >= slots_.size()) grow();
  const uint64_t hash = XXH3_64bits(text.data(), text.size());
  for (size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.code < 0) {
      slot = {hash, size()};
      texts_.emplace_back(text);
    }
    if (slot.hash == hash && texts_[slot.code] == text) return slot.code;
  }
}

void TextCodes::grow() {
  const size_t mask = std::max<size_t>(2 * slots_.size(), 8) - 1;
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(mask + 1))) {
    if (slot.code < 0) continue;
    size_t at = slot.hash & mask;
    while (slots_[at].code >= 0) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

TextCodes::Order TextCodes::order() && {
  slots_ = std::vector<Slot>();
  std::vector<int64_t> codes(texts_.size());
  std::iota(codes.begin(), codes.end(), 0);
  if (!are_declared_) std::ranges::sort(codes, [&](int64_t a, int64_t b) { return texts_[a] < texts_[b]; });

  Order order{{}, {std::vector<int64_t>(codes.size())}};
  order.texts.reserve(codes.size());
  for (const int64_t code : codes) {
    order.place_of_code.front()[code] = std::ssize(order.texts);
    order.texts.push_back(std::move(texts_[code]));
  }
  return order;
}

TextCodes::Order TextCodes::join(const Crew& crew, int64_t tasks, std::vector<TextCodes> own,
                                 const std::vector<std::string>& declared) {
  if (tasks == 1 && declared.empty()) return std::move(own.front()).order();
  TextCodes all(declared);
  std::vector<std::vector<int64_t>> codes;
  for (TextCodes& part : own) {
    std::vector<int64_t>& common = codes.emplace_back();
    const TextCodes spent = std::move(part);
    for (const std::string& text : spent.texts_) common.push_back(all.add(text));
  }
  if (crew.shares(tasks)) {
    std::vector<char> letters;  // No text has a NUL.
    for (const std::string& text : all.texts_)
      letters.insert(letters.end(), text.c_str(), text.c_str() + text.size() + 1);
    letters = crew.join(tasks, std::move(letters));
    for (size_t at = 0; at < letters.size(); at += std::string_view(&letters[at]).size() + 1)
      all.add(&letters[at]);
  }

  Order order = std::move(all).order();
  for (std::vector<int64_t>& part : codes) {
    for (int64_t& code : part) code = order.place_of_code.front()[code];
  }
  return {std::move(order.texts), std::move(codes)};
}

}  // namespace rankwise::io
