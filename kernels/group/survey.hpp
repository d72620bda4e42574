// What must be known of a batch before a table can be laid out for it.
#pragma once

#include <bit>

#include "kernels/group/keys.hpp"

namespace rankwise::group {

/// Zeros say that nothing was found, as in `Ends`.
struct Survey {
  /// Keeps exponents above zero.
  static constexpr int exponent_bias = 2000;

  static constexpr int marked_residues = 1 << 14;

  Ends<uint64_t> keys{};
  Ends<uint64_t> exponents{};  ///< Of the terms that are not zero.
  int64_t missing_keys = 0;
  /// A bit for each residue that a key has. Only a GPU marks them, and only for a small batch, where it
  /// takes as long to ask the table which slots are in use as to fill it.
  std::array<uint32_t, marked_residues / 32> residues{};

  /// There are at least this many different keys.
  int64_t fewest_groups() const {
    int64_t count = 0;
    for (const uint32_t word : residues) count += std::popcount(word);
    return count;
  }

  Digits digits(ElementType values) const {
    if (values.is_integer() || exponents.is_empty()) return digits_for(values, 0, 0);
    return digits_for(values, static_cast<int>(~exponents.low) - exponent_bias,
                      static_cast<int>(exponents.high) - exponent_bias);
  }
};

/// One thread's part of a survey of keys, or of the exponents of floats.
template <class Storage, bool of_exponents>
struct Surveyor {
  using Word = KeyOf<Storage>;

  Word lowest = last_key<Word>;
  Word highest = 0;
  uint32_t skipped = 0;

  constexpr void take(Storage bits, const KeyFormat& format) {
    Word word = 0;
    bool counts = false;
    if constexpr (of_exponents) {
      const Term term = Term::of(bits, ElementType::Kind::real);
      word = term.exponent + Survey::exponent_bias;
      counts = term.magnitude != 0;
    } else {
      word = format.key(bits);
      counts = !format.is_missing(word);
    }
    lowest = counts && word < lowest ? word : lowest;
    highest = std::max(highest, counts ? word : 0);
    skipped += counts ? 0 : 1;
  }

  constexpr void merge(const Surveyor& other) {
    *this = {std::min(lowest, other.lowest), std::max(highest, other.highest), skipped + other.skipped};
  }

  RANKWISE_PORTABLE void report(Survey& survey) const {
    if (!of_exponents && skipped != 0) atomic_add(survey.missing_keys, skipped);
    if (lowest > highest) return;
    Ends<uint64_t>& ends = of_exponents ? survey.exponents : survey.keys;
    atomic_max(ends.low, ~uint64_t{lowest});
    atomic_max(ends.high, highest);
  }
};

/// A sample is about two million rows from all over. Only a GPU takes one.
enum class Extent { all, sample };

// These add to the only element of `survey`.
void survey_keys(Stream& stream, const KeyColumn& keys, Extent extent, Span<Survey> survey);
/// `values` are floats, without gaps.
void survey_exponents(Stream& stream, const Columns& values, Extent extent, Span<Survey> survey);

namespace gpu {
void survey(Stream& stream, const KeyColumn& elements, bool of_exponents, Extent extent, Survey* survey);
}

}  // namespace rankwise::group
