// With two classes, a split's gain in Gini purity is d² / (left × right), times a factor of the node. There d
// is how far its left side departs from the node's mix. Floats find the few splits that may be the best, and
// only those are then scored exactly.
#pragma once

#include "kernels/tree/attributes.hpp"

namespace rankwise::tree {

/// Weights of some samples.
struct TwoClasses {
  uint32_t all;
  uint32_t of_second;

  constexpr TwoClasses operator+(TwoClasses other) const {
    return {all + other.all, of_second + other.of_second};
  }
};

/// For a node that has only numbers and weighs under 2^31, and whose tags have labels and weights.
class Contenders {
 public:
  /// Among the splits whose left sides end in `part`, which the node goes past. `before` precedes it.
  RANKWISE_PORTABLE Contenders(const List& list, Range part, int weight_bits, TwoClasses node,
                               TwoClasses before)
      : weight_bits_(weight_bits),
        node_(node),
        left_(before),
        before_first_(before),
        position_(static_cast<uint32_t>(part.begin)),
        first_(position_),
        end_(position_) {
#ifdef __CUDA_ARCH__
    try_each(list, part);
#else
    *this = after_blocks(*this, list, part);
#endif
  }

  /// No split that ends outside them is as good as the best within.
  constexpr Range positions() const { return {first_, end_}; }
  constexpr TwoClasses before_first() const { return before_first_; }

 private:
  /// Far above the error of `gain`.
  static constexpr float margin = 0x1p-18F;

  constexpr TwoClasses weights_of(Entry entry) const {
    const uint32_t weight = (entry.tag & ((1U << weight_bits_) - 1)) + 1;
    return {weight, -(entry.tag >> weight_bits_ & 1) & weight};
  }

  constexpr int64_t departure(TwoClasses left) const {
    return static_cast<int64_t>(uint64_t{left.of_second} * node_.all - uint64_t{left.all} * node_.of_second);
  }

  RANKWISE_PORTABLE float gain(int64_t departure, uint32_t left) const {
    const auto size = static_cast<float>(departure);
    const float divisor = static_cast<float>(left) * static_cast<float>(node_.all - left);
#ifdef __CUDA_ARCH__
    return __fdividef(size * size, divisor);
#else
    return size * size / divisor;
#endif
  }

  RANKWISE_PORTABLE void try_each(const List& list, Range part) {
    Entry last = list[part.begin];
    list.for_each(part.shifted(1), [&](Entry next) {
      const TwoClasses left = left_ + weights_of(last);
      const float any = gain(departure(left), left.all);
      const float own = next.code != last.code ? any : -2;
      const bool beats_all = own > best_ * (1 + margin);
      first_ = beats_all ? position_ : first_;
      before_first_ = {beats_all ? left_.all : before_first_.all,
                       beats_all ? left_.of_second : before_first_.of_second};
      ++position_;
      end_ = own >= best_ * (1 - margin) ? position_ : end_;
      best_ = own > best_ ? own : best_;
      left_ = left;
      last = next;
    });
  }

  /// A CPU only counts a block in which no value ends, or no split can be a contender however its classes
  /// are ordered. Apart from its caller, the loop has the registers that it needs.
  [[gnu::noinline]] static Contenders after_blocks(Contenders own, const List& list, Range part) {
    constexpr int64_t block = 16;
    for (; part.size() >= block; part.begin += block) {
      const Entry* const entries = &list[part.begin];
      TwoClasses more{};
      for (int64_t index = 0; index < block; ++index) more = more + own.weights_of(entries[index]);
      const TwoClasses left = own.left_;
      const int64_t widest = std::max(own.departure(left + TwoClasses{more.of_second, more.of_second}),
                                      -own.departure(left + TwoClasses{more.all - more.of_second, 0}));
      const float most = std::max(own.gain(widest, left.all + 1), own.gain(widest, left.all + more.all));
      if (most >= own.best_ * (1 - margin) && entries[0].code != entries[block].code) {
        own.try_each(list, {part.begin, part.begin + block});
      } else {
        own.left_ = left + more;
        own.position_ += block;
      }
    }
    own.try_each(list, part);
    return own;
  }

  int weight_bits_;
  TwoClasses node_;
  TwoClasses left_;
  TwoClasses before_first_;
  uint32_t position_;
  uint32_t first_;
  uint32_t end_;
  float best_ = -1;
};

}  // namespace rankwise::tree
