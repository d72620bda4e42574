#include "kernels/tree/samples.hpp"

#include <bit>

#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::tree {
namespace {

int bits_below(int64_t end) {
  return static_cast<int>(std::bit_width<uint64_t>(std::max<int64_t>(end, 1) - 1));
}

constexpr int64_t drawn_row(const RowWeights& weights, uint64_t seed, int64_t draw) {
  const auto place = static_cast<int64_t>(
      uint128{random_bits(seed, draw)} * static_cast<uint64_t>(weights.weighty_rows) >> 64);
  return weights.weighty != nullptr ? weights.weighty[place] : place;
}

struct DrawSample {
  RowWeights weights;
  TreeSeeds seeds;
  bool bootstrap;
  int row_bits;
  uint64_t* of_samples;
  uint64_t* heaviest;

  RANKWISE_PORTABLE void operator()(int64_t tree, int64_t draw) const {
    const int64_t row = bootstrap                    ? drawn_row(weights, seeds.of_rows(tree), draw)
                        : weights.weighty != nullptr ? weights.weighty[draw]
                                                     : draw;
    const uint64_t more = weights.of_rows != nullptr ? weights.of_rows[row] : 1;
    const uint64_t weight = atomic_add(of_samples[tree << row_bits | row], more) + more;
    if (weight > atomic_peek(*heaviest)) atomic_max(*heaviest, weight);
  }
};

struct MarkDrawnRow {
  RowWeights weights;
  TreeSeeds seeds;
  Range rows;
  Matrix<uint32_t> drawn;

  RANKWISE_PORTABLE void operator()(int64_t tree, int64_t draw) const {
    const int64_t row = drawn_row(weights, seeds.of_rows(tree), draw);
    if (!rows.contains(row)) return;
    uint32_t& word = drawn(tree, (row - rows.begin) / 32);
    const uint32_t bit = 1U << (row - rows.begin) % 32;
#ifdef __CUDA_ARCH__
    atomicOr(&word, bit);
#else
    word |= bit;  // A tree has one thread.
#endif
  }
};

}  // namespace

DrawnSamples::DrawnSamples(Device& device, int64_t rows, const Answers& answers, const RowWeights& weights,
                           const TreeSeeds& seeds, bool bootstrap)
    : samples_{answers, nullptr, rows, seeds.trees.size(), bits_below(rows), 0, 0, false} {
  uint64_t heaviest = 1;
  if (bootstrap || weights.of_rows != nullptr) {
    Stream& stream = device.stream();
    weights_ = {device, samples_.size() + 1};
    const Span<uint64_t> last = weights_.slice({samples_.size(), samples_.size() + 1});
    stream.zero(weights_.span().as<std::byte>());
    for_each_cell(
        stream, samples_.trees, weights.weighty_rows,
        DrawSample{weights, seeds, bootstrap, samples_.row_bits, weights_.span().address(), last.address()});
    heaviest = stream.download(last).front();
    samples_.weights = weights_.span().address();
  }
  int room = 32 - std::max(bits_below(samples_.size()), 1);
  if (const int bits = bits_below(answers.classes); bits <= room) room -= samples_.label_bits = bits;
  if (const int bits = bits_below(static_cast<int64_t>(heaviest)); bits <= room) {
    samples_.weight_bits = bits;
    samples_.tags_have_weights = true;
  }
}

int64_t DrawnSamples::most_trees(int64_t rows) { return std::max<int64_t>(1, most_rows >> bits_below(rows)); }

void mark_drawn_rows(Stream& stream, const RowWeights& weights, const TreeSeeds& seeds, Range rows,
                     Matrix<uint32_t> drawn) {
  stream.zero(Span(drawn.address(), drawn.rows() * drawn.columns()).as<std::byte>());
  for_each_cell(stream, drawn.rows(), weights.weighty_rows, MarkDrawnRow{weights, seeds, rows, drawn});
}

}  // namespace rankwise::tree
