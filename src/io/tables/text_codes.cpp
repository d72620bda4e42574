#include "src/io/tables/text_codes.hpp"

namespace rankwise::io {

TextCodes::Order TextCodes::order() && {
  std::vector<std::pair<std::string, int64_t>> entries;
  entries.reserve(known_.size());
  while (!known_.empty()) {
    auto entry = known_.extract(known_.begin());
    entries.emplace_back(std::move(entry.key()), entry.mapped());
  }
  std::ranges::sort(entries, [&](const auto& a, const auto& b) {
    return are_declared_ ? a.second < b.second : a.first < b.first;
  });

  Order order{{}, {std::vector<int64_t>(entries.size())}};
  order.texts.reserve(entries.size());
  for (auto& [text, code] : entries) {
    order.place_of_code.front()[code] = std::ssize(order.texts);
    order.texts.push_back(std::move(text));
  }
  return order;
}

TextCodes::Order TextCodes::join(const Crew& crew, int64_t tasks, std::vector<TextCodes> own,
                                 const std::vector<std::string>& declared) {
  if (tasks == 1 && declared.empty()) return std::move(own.front()).order();
  TextCodes all(declared);
  std::vector<std::vector<int64_t>> codes;
  for (TextCodes& part : own) {
    std::vector<int64_t>& common = codes.emplace_back(part.known_.size());
    for (const auto& [text, code] : std::exchange(part.known_, {})) common[code] = all.add(text);
  }
  if (crew.shares(tasks)) {
    std::vector<char> letters;  // No text has a NUL.
    for (const auto& [text, code] : all.known_)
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
