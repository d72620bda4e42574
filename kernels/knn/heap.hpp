// How a CPU thread improves a list.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/knn/distance.hpp"

namespace rankwise::knn::cpu {

/// Keeps a sorted list as a heap, with the farthest on top, until `close`.
class Heap {
 public:
  Heap(Neighbour* list, int64_t k) : places_(list, k) { std::reverse(places_.begin(), places_.end()); }

  const Neighbour& farthest() const { return places_.front(); }

  void offer(const Neighbour& found) {
    if (!(found < farthest())) return;
    size_t place = 0;
    for (size_t child = 1; child < places_.size(); child = 2 * place + 1) {
      if (child + 1 < places_.size() && places_[child] < places_[child + 1]) ++child;
      if (!(found < places_[child])) break;
      places_[place] = places_[child];
      place = child;
    }
    places_[place] = found;
  }

  void close() { std::sort(places_.begin(), places_.end()); }

 private:
  std::span<Neighbour> places_;
};

}  // namespace rankwise::knn::cpu
