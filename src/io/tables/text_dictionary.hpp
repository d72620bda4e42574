// The different texts of a column, which ranks may share.
#pragma once

#include <memory>

#include "src/io/sources/read_team.hpp"
#include "src/io/text/text_list.hpp"

namespace rankwise::io {

/// A text's code is its position. Each rank holds all of them, or else one range. Copies share the memory.
class TextDictionary {
 public:
  explicit TextDictionary(TextList all = {}) : held_(std::make_shared<Held>(Held{std::move(all)})) {}
  /// Collective. The ranks' ranges follow one another.
  TextDictionary(World& world, TextList own);

  /// For codes that say what their texts are. It serves only `fetch` and `spelt`.
  static TextDictionary computed(std::function<std::string(int64_t code)> spell) {
    TextDictionary texts;
    texts.spell_ = std::move(spell);
    return texts;
  }

  bool is_spread() const { return world_ != nullptr; }
  /// Whether `all` costs nothing.
  bool is_at_hand() const { return !is_spread() && !spell_; }
  int64_t size() const { return is_spread() ? firsts_.back() : held_->own.size(); }
  /// Of this rank's first text.
  int64_t first_code() const { return is_spread() ? firsts_[world_->rank()] : 0; }

  /// Collective. Every rank then holds all.
  void gather();
  /// Collective. The text of each of this rank's `codes`, and an empty one for a negative code.
  TextList fetch(std::span<const int64_t> codes) const;

  /// A spread one needs this for the next two. It finds all texts without the other ranks, which is slow.
  std::function<TextDictionary()> read_alone;
  const TextList& all() const;
  std::string_view operator[](int64_t code) const;
  std::string spelt(int64_t code) const { return spell_ ? spell_(code) : std::string((*this)[code]); }

 private:
  struct Held {
    TextList own;
    std::shared_ptr<const Held> read_alone = {};
  };

  int owner_of(int64_t code) const;

  std::shared_ptr<Held> held_;
  std::function<std::string(int64_t)> spell_;
  World* world_ = nullptr;
  std::vector<int64_t> firsts_;  ///< The first code of each rank, and the end.
};

struct CodedTexts {
  TextDictionary texts;
  std::vector<std::vector<int64_t>> codes;  ///< Of each text of each list.
};

struct TextOrder {
  /// Those that a file declares keep their order. Without any, texts are sorted by bytes.
  std::vector<std::string> declared = {};
  /// Makes one text of "True" in all its cases, and one of "False". The spelling that sorts first stays.
  bool folds_booleans = false;
};

/// Collective. One dictionary for the lists that the team's `tasks` have made, of which `own` are this
/// rank's. If ranks share the tasks, a large one is spread.
CodedTexts make_dictionary(const ReadTeam& team, int64_t tasks, std::vector<TextList> own,
                           const TextOrder& order = {});

}  // namespace rankwise::io
