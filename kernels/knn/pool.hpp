// The rows that have passed the filter for a query, on the CPU. Most are outdone before they are measured.
#pragma once

#include "kernels/knn/codes.hpp"

namespace rankwise::knn::cpu {

class Pool {
 public:
  static constexpr int64_t capacity(int64_t k) { return std::min<int64_t>(2 * k + 16, 1 << 17); }

  /// It keeps `limit` up to date.
  Pool(const Search& search, int64_t query, const GroupedCodes& queries, const GroupedCodes& rows,
       Shuffle shuffle, float& limit)
      : search_(search),
        query_(query),
        margins_(queries.margins(query)),
        rows_(rows),
        shuffle_(shuffle),
        limit_(limit) {
    limit = margins_.limit(search.reach(query));
  }

  void admit(int64_t position, float score);
  void close();

 private:
  struct Held {
    float score;
    int32_t position;
    double upper;
  };

  void thin();
  void measure();

  const Search& search_;
  int64_t query_;
  QueryMargins margins_;
  const GroupedCodes& rows_;
  Shuffle shuffle_;
  float& limit_;
  std::vector<Held> held_;
};

}  // namespace rankwise::knn::cpu
