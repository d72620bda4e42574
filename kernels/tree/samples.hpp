// The rows of some trees that grow together. A sample is a row in one of them.
#pragma once

#include <optional>

#include "kernels/primitives/random.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::tree {

/// Rows, and so the positions in a list, fit 32 bits. That keeps an entry at 8 bytes.
inline constexpr int64_t most_rows = std::numeric_limits<int32_t>::max();

struct alignas(8) Entry {
  uint32_t code;
  uint32_t tag;  ///< The sample, above its label and weight if 32 bits hold all. Looking those up is slower.
};

/// What is to be learnt of each row. One of the two is null.
struct Answers {
  const uint32_t* labels = nullptr;
  const double* targets = nullptr;
  int64_t classes = 0;
};

/// Whole numbers, which stand for so many times `unit`.
struct RowWeights {
  const uint64_t* of_rows = nullptr;  ///< Null if each is 1.
  const uint32_t* weighty = nullptr;  ///< The rows whose weight is not 0. Null if all are.
  int64_t weighty_rows = 0;
  double unit = 1;
};

/// The random numbers of a tree, which depend on nothing else.
struct TreeSeeds {
  uint64_t seed = 0;
  Range trees;

  /// Both count from the first of `trees`.
  constexpr uint64_t of_rows(int64_t tree) const { return random_bits(seed, 2 * (trees.begin + tree)); }
  constexpr uint64_t of_root(int64_t tree) const { return random_bits(seed, 2 * (trees.begin + tree) + 1); }
};

/// It is the same on all ranks that grow the same trees.
struct Samples {
  Answers answers;
  const uint64_t* weights;  ///< [sample], or null if each is 1. With 0 it is in no list.
  int64_t rows;
  int64_t trees;
  int row_bits;  ///< A sample has its tree above these.
  /// In a tag. Labels without any bits are looked up.
  int label_bits;
  int weight_bits;
  bool tags_have_weights;

  constexpr int64_t size() const { return ((trees - 1) << row_bits) + rows; }
  constexpr int64_t sample(int64_t tree, int64_t row) const { return tree << row_bits | row; }
  constexpr bool is_present(int64_t number) const { return weights == nullptr || weights[number] != 0; }
  constexpr int tag_shift() const { return label_bits + weight_bits; }

  constexpr uint32_t tag_of(int64_t tree, int64_t row) const {
    const int64_t number = sample(tree, row);
    const uint32_t label = label_bits > 0 ? answers.labels[row] : 0;
    const uint64_t extra_weight = weight_bits > 0 ? weights[number] - 1 : 0;
    return static_cast<uint32_t>((number << label_bits | label) << weight_bits | extra_weight);
  }
  constexpr uint32_t row_of(Entry entry) const { return entry.tag >> tag_shift() & ((1U << row_bits) - 1); }
  constexpr uint32_t label_of(Entry entry) const {
    return label_bits > 0 ? entry.tag >> weight_bits & ((1U << label_bits) - 1)
                          : answers.labels[row_of(entry)];
  }
  constexpr uint64_t weight_of(Entry entry) const {
    return tags_have_weights ? (entry.tag & ((1U << weight_bits) - 1)) + 1
                             : weights[entry.tag >> tag_shift()];
  }
  constexpr double target_of(Entry entry) const { return answers.targets[row_of(entry)]; }
};

class DrawnSamples {
 public:
  /// With `bootstrap`, a tree draws as many weighty rows as there are, and a row weighs as often as it came.
  DrawnSamples(Device& device, int64_t rows, const Answers& answers, const RowWeights& weights,
               const TreeSeeds& seeds, bool bootstrap);

  /// That can grow together.
  static int64_t most_trees(int64_t rows);

  const Samples& samples() const { return samples_; }

 private:
  Buffer<uint64_t> weights_;
  Samples samples_;
};

/// Sets a bit in `drawn` [tree][word] for each of `rows` that a tree's bootstrap has, counted from the first.
void mark_drawn_rows(Stream& stream, const RowWeights& weights, const TreeSeeds& seeds, Range rows,
                     Matrix<uint32_t> drawn);

}  // namespace rankwise::tree
