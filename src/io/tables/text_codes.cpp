#include "src/io/tables/text_codes.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <boost/endian/conversion.hpp>
#include <numeric>

#include "src/core/base/key_sorter.hpp"
#include "src/io/text/cells.hpp"

namespace rankwise::io {
namespace {

uint64_t hash_of_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

/// Sorts the codes of texts that agree in their first `known` bytes. Eight bytes at a time are the keys,
/// since a comparison of two texts misses the cache twice.
void sort_by_text(std::span<int64_t> codes, const std::vector<std::string>& texts, size_t known,
                  KeySorter& sorter) {
  constexpr size_t few_codes = 64;
  constexpr size_t most_known = 128;
  if (codes.size() <= few_codes || known >= most_known) {
    std::ranges::sort(codes, {}, [&](int64_t code) { return std::string_view(texts[code]); });
    return;
  }
  const KeySorter::Sorted sorted = sorter.sort(std::ssize(codes), 64, [&](int64_t at) {
    const std::string& text = texts[codes[at]];
    uint64_t key = 0;
    text.copy(reinterpret_cast<char*>(&key), sizeof key, std::min(known, text.size()));
    return std::pair(boost::endian::big_to_native(key), codes[at]);
  });
  std::ranges::copy(sorted.items, codes.begin());
  std::vector<std::span<int64_t>> ties;
  for (size_t begin = 0, end = 0; begin < codes.size(); begin = end) {
    while (end < codes.size() && sorted.keys[end] == sorted.keys[begin]) ++end;
    if (end - begin > 1) ties.push_back(codes.subspan(begin, end - begin));
  }
  for (const std::span<int64_t> tied : ties) sort_by_text(tied, texts, known + sizeof(uint64_t), sorter);
}

}  // namespace

int64_t TextCodes::add(std::string_view text) { return add(text, hash_of_text(text)); }

inline int64_t TextCodes::add(std::string_view text, uint64_t hash) {
  const int64_t code = codes_.find_or_add(hash, [&](int64_t other) { return texts_[other] == text; });
  if (code == size()) texts_.emplace_back(text);
  return code;
}

std::array<int64_t, TextCodes::batch> TextCodes::add_batch(std::span<const std::string> texts) {
  std::array<uint64_t, batch> hashes{};
  for (size_t at = 0; at < texts.size(); ++at) codes_.prefetch(hashes[at] = hash_of_text(texts[at]));
  for (size_t at = 0; at < texts.size(); ++at)
    __builtin_prefetch(texts_.data() + std::max<int64_t>(codes_.likely_code(hashes[at]), 0));
  std::array<int64_t, batch> codes{};
  for (size_t at = 0; at < texts.size(); ++at) codes[at] = add(texts[at], hashes[at]);
  return codes;
}

int64_t known_code(std::string_view text, TextCodes& codes, const std::vector<std::string>& texts) {
  int64_t code = codes.add(text);
  if (code >= std::ssize(texts) && parse_boolean(text))
    code = std::ranges::find(texts, parse_boolean(text), parse_boolean) - texts.begin();
  return code < std::ssize(texts) ? code : -1;
}

void TextCodes::Order::fold_booleans() {
  if (!repeats_a_boolean(texts)) return;
  std::vector<int64_t> places;
  std::vector<std::string> kept;
  std::array<int64_t, 2> place_of_truth{-1, -1};
  for (std::string& text : texts) {
    const std::optional<bool> truth = parse_boolean(text);
    int64_t other = -1;
    int64_t& place = truth ? place_of_truth[*truth ? 1 : 0] : other;
    if (place < 0) {
      place = std::ssize(kept);
      kept.push_back(std::move(text));
    }
    places.push_back(place);
  }
  texts = std::move(kept);
  for (std::vector<int64_t>& own : place_of_code) {
    for (int64_t& place : own) place = places[place];
  }
}

TextCodes::Order TextCodes::order() && {
  codes_ = {};
  std::vector<int64_t> sorted(size());
  std::iota(sorted.begin(), sorted.end(), 0);
  if (KeySorter sorter; !are_declared_) sort_by_text(sorted, texts_, 0, sorter);

  Order order{large_room<std::string>(size()), {}};
  std::vector<int64_t>& places = order.place_of_code.emplace_back(large_vector<int64_t>(size()));
  for (const int64_t code : sorted) {
    places[code] = std::ssize(order.texts);
    order.texts.push_back(std::move(texts_[code]));
  }
  return order;
}

TextCodes::Order TextCodes::join(const ReadTeam& team, int64_t tasks, std::vector<TextCodes> own,
                                 const std::vector<std::string>& declared) {
  if (tasks == 1 && declared.empty()) return std::move(own.front()).order();
  TextCodes all(declared);
  std::vector<std::vector<int64_t>> codes;
  for (TextCodes& part : own) {
    std::vector<int64_t>& common = codes.emplace_back();
    const TextCodes spent = std::move(part);
    for (const std::string& text : spent.texts_) common.push_back(all.add(text));
  }
  if (team.shares(tasks)) {
    std::vector<char> letters;  // No text has a NUL.
    for (const std::string& text : all.texts_)
      letters.insert(letters.end(), text.c_str(), text.c_str() + text.size() + 1);
    letters = team.join(tasks, std::move(letters));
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
