// Numbers for the different texts of a column.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "src/io/sources/read_team.hpp"
#include "src/io/tables/hash_codes.hpp"

namespace rankwise::io {

class TextCodes {
 public:
  /// Those that a file declares are all there are, and keep their order. Others are sorted by bytes.
  explicit TextCodes(const std::vector<std::string>& declared = {}) : are_declared_(!declared.empty()) {
    for (const std::string& text : declared) add(text);
  }

  /// Returns a provisional code.
  int64_t add(std::string_view text);
  /// The same for up to `batch` texts, and quicker if the codes outgrow the cache.
  static constexpr int64_t batch = 64;
  std::array<int64_t, batch> add_batch(std::span<const std::string> texts);
  int64_t size() const { return std::ssize(texts_); }

  struct Order {
    std::vector<std::string> texts;
    /// For each set of provisional codes.
    std::vector<std::vector<int64_t>> place_of_code;

    /// Makes one text of "True" in all its cases, and one of "False". The first spelling stays.
    void fold_booleans();
  };

  Order order() &&;
  /// Collective. The common order of what all tasks have found. `own` has one for each task of this rank.
  static Order join(const ReadTeam& team, int64_t tasks, std::vector<TextCodes> own,
                    const std::vector<std::string>& declared = {});

 private:
  int64_t add(std::string_view text, uint64_t hash);

  bool are_declared_;
  std::vector<std::string> texts_;  ///< By code.
  HashCodes codes_;
};

/// The position of `text` among `texts`, or -1. A boolean is found in any case. `codes` was made from
/// `texts`.
int64_t known_code(std::string_view text, TextCodes& codes, const std::vector<std::string>& texts);

}  // namespace rankwise::io
