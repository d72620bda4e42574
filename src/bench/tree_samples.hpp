// Seeded, labelled rows for the benchmark cases. Each depends only on its number.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "kernels/primitives/random.hpp"

namespace rankwise::tree {

/// Five different cards as suit, 1 to 4, and rank, 1 for an ace to 13 for a king. The classes are those of
/// the UCI Poker Hand set, from 0 for nothing to 9 for a royal flush.
struct PokerHands {
  using Element = uint8_t;
  static constexpr int64_t columns = 10;
  static constexpr int64_t classes = 10;

  uint64_t seed;

  PokerHands(uint64_t own_seed, Flavour /*flavour*/, int64_t /*rows*/) : seed(own_seed) {}

  uint32_t draw(int64_t row, std::span<Element, columns> cells) const {
    uint64_t dealt = 0;
    for (int64_t place = 0, attempt = 0; place < columns; ++attempt) {
      const int32_t card = UniformIntegers{random_bits(seed, row), 0, 51}(attempt);
      if ((dealt >> card & 1) != 0) continue;
      dealt |= uint64_t{1} << card;
      cells[place++] = card / 13 + 1;
      cells[place++] = card % 13 + 1;
    }
    return judge(cells);
  }

  static uint32_t judge(std::span<const Element, columns> cells) {
    uint32_t ranks = 0;
    int pairs = 0;
    bool is_flush = true;
    for (int64_t card = 0; card < columns; card += 2) {
      ranks |= 1U << (cells[card + 1] - 1);
      is_flush = is_flush && cells[card] == cells[0];
      for (int64_t other = 0; other < card; other += 2) pairs += cells[other + 1] == cells[card + 1] ? 1 : 0;
    }
    constexpr std::array<uint32_t, 7> of_pairs{0, 1, 2, 3, 6, 0, 7};
    if (pairs > 0) return of_pairs[pairs];
    const bool ends_in_ace = ranks == 0b1'1110'0000'0001;
    const bool is_straight = ends_in_ace || ranks / (ranks & -ranks) == 0b11111;
    return !is_flush ? (is_straight ? 4 : 0) : ends_in_ace ? 9 : is_straight ? 8 : 5;
  }
};

/// The class is whether x0 x1 + sin 2 x2 + (x3 + ... + x7) / 2 + noise > 0, with standard normal noise. It
/// goes by the normal values that those of another flavour are made from.
struct NoisyFloats {
  using Element = float;
  static constexpr int64_t columns = 28;
  static constexpr int64_t classes = 2;

  RandomFloats values;
  RandomFloats normal;

  NoisyFloats(uint64_t seed, Flavour flavour, int64_t rows)
      : values{seed, flavour, rows, columns + 1}, normal{seed, Flavour::normal, rows, columns + 1} {}

  uint32_t draw(int64_t row, std::span<Element, columns> cells) const {
    for (int64_t column = 0; column < columns; ++column) cells[column] = values(row, column);
    if (values.flavour == Flavour::duplicates) row = original_row(values.seed, row, values.rows);
    const auto x = [&](int64_t column) -> double { return normal(row, column); };
    return x(0) * x(1) + std::sin(2 * x(2)) + (x(3) + x(4) + x(5) + x(6) + x(7)) / 2 + x(columns) > 0 ? 1 : 0;
  }
};

}  // namespace rankwise::tree
