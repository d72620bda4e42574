// What the samples of a child add up to. Its record starts with their number, and goes on with the weight of
// each class that it may have, or with the words of `TargetRecord`.
//
// A recorder saves up the additions to one record, for which many tasks would otherwise queue.
#pragma once

#include "kernels/primitives/atomics.hpp"
#include "kernels/tree/chunks.hpp"

namespace rankwise::tree {

/// In a large node a whole warp adds to one word, and then sends only its sum.
RANKWISE_PORTABLE inline void add_to_record(uint64_t& word, uint64_t value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const unsigned lanes = __activemask();
  int is_one_word = 0;
  __match_all_sync(lanes, reinterpret_cast<uintptr_t>(&word), &is_one_word);
  if (is_one_word != 0) {
    constexpr int digit_bits = 22;  // With room for the carries of 32 lanes.
    uint64_t sum = 0;
    for (int shift = 0; shift < 64; shift += digit_bits)
      sum += uint64_t{__reduce_add_sync(lanes, static_cast<unsigned>(value >> shift) % (1U << digit_bits))}
             << shift;
    if (threadIdx.x % warpSize == __ffs(lanes) - 1) atomic_add(word, sum);
    return;
  }
#endif
  atomic_add(word, value);
}

struct TargetRecord {
  uint64_t samples;
  uint64_t weight;
  uint64_t low;  ///< The key of the lowest target, inverted, so that both rise from 0.
  uint64_t high;
  uint64_t digits[sum_digits];

  static constexpr uint64_t sign = uint64_t{1} << 63;

  RANKWISE_PORTABLE static uint64_t key_of(double target) {
    const auto bits = static_cast<uint64_t>(bits_of_score(target + 0.0));
    return (bits & sign) != 0 ? ~bits : bits | sign;
  }

  constexpr bool is_pure() const { return ~low == high; }
  RANKWISE_PORTABLE TargetGrid grid() const {
    const auto size_of = [](uint64_t key) { return (key & sign) != 0 ? key ^ sign : ~key ^ sign; };
    const uint64_t bits = size_of(~low) > size_of(high) ? size_of(~low) : size_of(high);
    double size = 0;
    memcpy(&size, &bits, sizeof size);
    return TargetGrid::up_to(size);
  }
  constexpr uint128 sum() const {
    return digits[0] + (uint128{digits[1]} << 32) + (uint128{digits[2]} << 64);
  }
};

constexpr int64_t record_words(const Rules& rules, int64_t classes) {
  return rules.is_regression() ? int64_t{sizeof(TargetRecord) / sizeof(uint64_t)} : 1 + classes;
}

struct Records {
  Samples samples;
  const Child* children;
  const ClassWeight* classes;
  uint64_t* words;

  RANKWISE_PORTABLE TargetRecord& of_targets(int64_t child) const {
    return *reinterpret_cast<TargetRecord*>(words + children[child].record);
  }
};

class ClassRecorder {
 public:
  RANKWISE_PORTABLE ClassRecorder(const Records& records, int64_t child)
      : record_(records.words + records.children[child].record),
        classes_(records.classes + records.children[child].first_class),
        count_(records.children[child].classes) {
    for (int64_t place = 0; place < count_ && classes_[place].label < few_bins; ++place)
      saved_[classes_[place].label] = 0;
  }

  RANKWISE_PORTABLE void add(const Samples& samples, Entry entry) {
    ++added_;
    const uint32_t label = samples.label_of(entry);
    if (label < few_bins) return void(saved_[label] += samples.weight_of(entry));
    int64_t begin = 0;
    for (int64_t end = count_ - 1; begin < end;) {
      const int64_t middle = (begin + end) / 2;
      const bool is_lower = classes_[middle].label < label;
      (is_lower ? begin : end) = middle + (is_lower ? 1 : 0);
    }
    atomic_add(record_[1 + begin], samples.weight_of(entry));
  }

  RANKWISE_PORTABLE void flush() const {
    if (added_ > 0) add_to_record(record_[0], added_);
    for (int64_t place = 0; place < count_ && classes_[place].label < few_bins; ++place) {
      if (const uint64_t weight = saved_[classes_[place].label]; weight != 0)
        add_to_record(record_[1 + place], weight);
    }
  }

 private:
  uint64_t* record_;
  const ClassWeight* classes_;
  int64_t count_;
  uint64_t added_ = 0;
  TaskArray<uint64_t, few_bins> room_;
  StridedArray<uint64_t> saved_ = room_.view();
};

/// The first pass of a regression, which settles each child's grid.
class ExtentRecorder {
 public:
  RANKWISE_PORTABLE ExtentRecorder(const Records& records, int64_t child)
      : record_(records.of_targets(child)) {}

  RANKWISE_PORTABLE void add(const Samples& samples, Entry entry) {
    const uint64_t key = TargetRecord::key_of(samples.target_of(entry));
    ++own_.samples;
    own_.weight += samples.weight_of(entry);
    own_.low = ~key > own_.low ? ~key : own_.low;
    own_.high = key > own_.high ? key : own_.high;
  }

  RANKWISE_PORTABLE void flush() const {
    if (own_.samples == 0) return;
    add_to_record(record_.samples, own_.samples);
    add_to_record(record_.weight, own_.weight);
    if (own_.low > atomic_peek(record_.low)) atomic_max(record_.low, own_.low);
    if (own_.high > atomic_peek(record_.high)) atomic_max(record_.high, own_.high);
  }

 private:
  TargetRecord& record_;
  TargetRecord own_{};
};

/// The second.
class SumRecorder {
 public:
  RANKWISE_PORTABLE SumRecorder(const Records& records, int64_t child)
      : record_(records.of_targets(child)), grid_(record_.grid()) {}

  RANKWISE_PORTABLE void add(const Samples& samples, Entry entry) {
    sum_ += uint128{grid_(samples.target_of(entry))} * samples.weight_of(entry);
  }

  RANKWISE_PORTABLE void flush() const {
    for (int digit = 0; digit < sum_digits && sum_ != 0; ++digit)
      add_to_record(record_.digits[digit], digit_of(sum_, digit));
  }

 private:
  TargetRecord& record_;
  TargetGrid grid_;
  uint128 sum_ = 0;
};

/// Calls `pass(std::type_identity<Recorder>)` for each pass that the rules need.
template <class Pass>
void for_each_recorder(const Rules& rules, Pass pass) {
  if (!rules.is_regression()) return pass(std::type_identity<ClassRecorder>());
  pass(std::type_identity<ExtentRecorder>());
  pass(std::type_identity<SumRecorder>());
}

}  // namespace rankwise::tree
