// The rows that have passed the filter for a query, on the CPU. Most are outdone before they are measured.
#pragma once

#include "kernels/knn/codes.hpp"

namespace rankwise::knn::cpu {

template <class List>
class Pool {
 public:
  /// It keeps `limit` up to date.
  Pool(const Search& search, int64_t query, const GroupedCodes& queries, const GroupedCodes& rows,
       Shuffle shuffle, float& limit)
      : search_(search),
        query_(query),
        margins_(queries.margins(query)),
        rows_(rows),
        shuffle_(shuffle),
        list_(search, query),
        limit_(limit),
        capacity_(std::min(2 * search.k() + 16, most_held)) {
    limit = margins_.limit(list_.farthest().distance);
  }

  void admit(int64_t position, float score) {
    const float span = rows_.margins(position).span;
    held_.push_back({score, span < HUGE_VALF ? above(static_cast<double>(score) + span) : span, position});
    if (std::ssize(held_) < capacity_) return;
    thin();
    if (std::ssize(held_) > capacity_ * 3 / 4) measure();
  }

  void close() {
    thin();
    measure();
    list_.close();
  }

 private:
  static constexpr int64_t most_held = 4096;

  struct Held {
    float score;
    float upper;
    int64_t position;
  };

  /// Allows for the rounding of the sum too.
  static float above(double sum) { return float_above(sum + std::fabs(sum) * 0x1p-50); }

  void thin() {
    const int64_t k = search_.k();
    if (k == 0 || std::ssize(held_) < k) return;
    std::ranges::nth_element(held_, held_.begin() + (k - 1), {}, &Held::upper);
    limit_ = std::min(limit_, above(static_cast<double>(held_[k - 1].upper) + margins_.span));
    std::erase_if(held_, [&](const Held& row) { return row.score > limit_; });
  }

  void measure() {
    for (const Held& row : held_) {
      const Neighbour found = search_.measure(query_, shuffle_(row.position));
      if (!margins_.hold(row.score, rows_.margins(row.position).span, found.distance))
        search_.errors->bound.note(found.row);
      list_.offer(found);
    }
    held_.clear();
    limit_ = std::min(limit_, margins_.limit(list_.farthest().distance));
  }

  const Search& search_;
  int64_t query_;
  QueryMargins margins_;
  const GroupedCodes& rows_;
  Shuffle shuffle_;
  List list_;
  float& limit_;
  int64_t capacity_;
  std::vector<Held> held_;
};

}  // namespace rankwise::knn::cpu
