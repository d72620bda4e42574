// Where a CPU thread keeps what it finds for a query.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/knn/search.hpp"

namespace rankwise::knn::cpu {

/// Keeps a sorted list as a heap, with the farthest on top, until `close`.
class Heap {
 public:
  Heap(Neighbour* list, int64_t k) : places_(list, k) { std::reverse(places_.begin(), places_.end()); }
  Heap(const Search& search, int64_t query) : Heap(search.list(query), search.k()) {}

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

/// Takes places for several pairs at once, since all threads share their counter.
class Gatherer {
 public:
  Gatherer(const Search& search, int64_t query) : gathering_(search.gathering), query_(search.place(query)) {}

  const Neighbour& farthest() const { return gathering_.band.before; }

  void offer(const Neighbour& found) {
    if (!gathering_.takes(query_, found)) return;
    held_[count_++] = found;
    if (count_ == std::ssize(held_)) close();
  }

  void close() {
    if (count_ == 0) return;
    const int64_t first = gathering_.reserve(query_, count_);
    for (int64_t index = 0; index < count_; ++index) gathering_.put(first + index, query_, held_[index]);
    count_ = 0;
  }

 private:
  const Gathering& gathering_;
  int64_t query_;
  std::array<Neighbour, 32> held_{};
  int64_t count_ = 0;
};

}  // namespace rankwise::knn::cpu
