#include "src/io/tables/text_dictionary.hpp"

#include <malloc.h>

#include <numeric>

#include "src/io/tables/text_codes.hpp"
#include "src/io/tables/text_merge.hpp"
#include "src/io/text/cells.hpp"

namespace rankwise::io {
namespace {

// Every rank holds a dictionary of so few texts.
constexpr int64_t most_unspread_texts = 1 << 14;

std::vector<TextList> lists_of(std::vector<std::vector<char>> messages) {
  std::vector<TextList> lists;
  lists.reserve(messages.size());
  for (std::vector<char>& letters : messages) lists.emplace_back(std::move(letters));
  return lists;
}

/// Collective.
BooleanSpellings first_spellings(const ReadTeam& team, int64_t tasks, const std::vector<TextList>& own) {
  std::vector<TextList> found(own.size());
  team.alone().run(std::ssize(own), [&](int64_t list) {
    const TextList& texts = own[list];
    for (int64_t index = 0; index < texts.size(); ++index) {
      if (parse_boolean(texts[index])) found[list].push_back(texts[index]);
    }
  });
  TextList all;
  for (const TextList& some : found) all.append(some);
  BooleanSpellings first;
  for (const std::string& text : TextList(team.join(tasks, all.letters({0, all.size()}))).strings()) {
    std::string& known = first[parse_boolean(text) == true ? 1 : 0];
    if (known.empty() || text < known) known = text;
  }
  return first;
}

/// Collective. Cuts this rank's sorted texts at splitters that all ranks have, into a message for each.
std::vector<std::vector<char>> cut_for_owners(World& world, const TextList& sorted) {
  constexpr int64_t samples_per_rank = 32;
  const std::vector<int64_t> sizes = world.all_gather(sorted.size());
  const int64_t stride = std::reduce(sizes.begin(), sizes.end()) / (samples_per_rank * world.size()) + 1;
  TextList own;
  // Ranks with like texts must not all sample the same quantiles.
  for (int64_t at = stride * world.rank() / world.size(); at < sorted.size(); at += stride)
    own.push_back(sorted[at]);
  const std::vector<std::string> sample =
      TextList(world.all_gather_joined(own.letters({0, own.size()}))).strings();

  std::vector<std::vector<char>> messages;
  Range texts;
  for (const std::string_view splitter : choose_splitters({sample.begin(), sample.end()}, world.size())) {
    for (texts.begin = texts.end; texts.end < sorted.size() && sorted[texts.end] < splitter;) ++texts.end;
    messages.push_back(sorted.letters(texts));
  }
  messages.push_back(sorted.letters({texts.end, sorted.size()}));
  return messages;
}

void translate_codes(const ReadTeam& team, std::vector<std::vector<int64_t>>& lists,
                     const std::vector<int64_t>& new_codes) {
  team.alone().run(std::ssize(lists), [&](int64_t list) {
    for (int64_t& code : lists[list]) code = new_codes[code];
  });
}

/// Collective. Each text goes to the owner of its range, which answers with its code.
CodedTexts merge_over_ranks(const ReadTeam& team, SortedTexts own) {
  World& world = *team.world;
  std::vector<std::vector<char>> messages = cut_for_owners(world, std::exchange(own.texts, {}));
  messages = world.all_to_all(messages);
  SortedTexts range = merge_lists(team, lists_of(std::move(messages)));
  TextDictionary texts(world, std::move(range.texts));
  for (std::vector<int64_t>& places : range.places) {
    for (int64_t& place : places) place += texts.first_code();
  }
  std::vector<int64_t> codes;
  for (const std::vector<int64_t>& answer : world.all_to_all(std::exchange(range.places, {})))
    codes.insert(codes.end(), answer.begin(), answer.end());
  translate_codes(team, own.places, codes);
  return {std::move(texts), std::move(own.places)};
}

}  // namespace

TextDictionary::TextDictionary(World& world, TextList own) : TextDictionary(std::move(own)) {
  firsts_ = {0};
  for (const int64_t count : world.all_gather(size())) firsts_.push_back(firsts_.back() + count);
  world_ = &world;
}

void TextDictionary::gather() {
  if (is_spread())
    *this = TextDictionary(TextList(world_->all_gather_joined(held_->own.letters({0, held_->own.size()}))));
}

int TextDictionary::owner_of(int64_t code) const {
  return static_cast<int>(std::ranges::upper_bound(firsts_, code) - firsts_.begin() - 1);
}

TextList TextDictionary::fetch(std::span<const int64_t> codes) const {
  const auto look_up = [this](std::span<const int64_t> wanted) {
    TextList texts;
    for (const int64_t code : wanted)
      spell_ ? texts.push_back(spell_(code))
             : texts.push_back(code < 0 ? "" : held_->own[code - first_code()]);
    return texts;
  };
  if (!is_spread()) return look_up(codes);

  const auto rank_to_ask = [this](int64_t code) { return code < 0 ? world_->rank() : owner_of(code); };
  std::vector<std::vector<int64_t>> requests(world_->size());
  for (const int64_t code : codes) requests[rank_to_ask(code)].push_back(code);
  std::vector<std::vector<char>> replies;
  for (const std::vector<int64_t>& asked : world_->all_to_all(requests))
    replies.push_back(look_up(asked).letters({0, std::ssize(asked)}));
  const std::vector<TextList> answers = lists_of(world_->all_to_all(replies));
  std::vector<int64_t> next(world_->size());
  TextList texts;
  for (const int64_t code : codes) {
    const int rank = rank_to_ask(code);
    texts.push_back(answers[rank][next[rank]++]);
  }
  return texts;
}

const TextList& TextDictionary::all() const {
  if (!is_spread()) return held_->own;
  if (!held_->read_alone) held_->read_alone = read_alone().held_;
  return held_->read_alone->own;
}

std::string_view TextDictionary::operator[](int64_t code) const {
  return !is_spread() || owner_of(code) == world_->rank() ? held_->own[code - first_code()] : all()[code];
}

CodedTexts make_dictionary(const ReadTeam& team, int64_t tasks, std::vector<TextList> own,
                           const TextOrder& order) {
  const BooleanSpellings booleans =
      order.folds_booleans ? first_spellings(team, tasks, own) : BooleanSpellings();
  SortedTexts sorted = merge_lists(team, std::move(own), booleans);
  CodedTexts coded = team.shares(tasks)
                         ? merge_over_ranks(team, std::move(sorted))
                         : CodedTexts{TextDictionary(std::move(sorted.texts)), std::move(sorted.places)};
  const bool is_large = coded.texts.size() > most_unspread_texts;
  if (is_large) malloc_trim(0);  // The heap would keep the merge's many small blocks beside the job's memory.
  if (!is_large || !order.declared.empty()) coded.texts.gather();
  if (order.declared.empty()) return coded;

  TextCodes declared{TextList(order.declared)};
  std::vector<int64_t> codes(coded.texts.size());
  for (int64_t code = 0; code < coded.texts.size(); ++code) codes[code] = declared.add(coded.texts[code]);
  translate_codes(team, coded.codes, codes);
  return {TextDictionary(std::move(declared).texts()), std::move(coded.codes)};
}

}  // namespace rankwise::io
