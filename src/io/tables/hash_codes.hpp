// Consecutive codes for values that are known by their hashes.
#pragma once

#include <algorithm>
#include <utility>

#include "src/core/base/large_vector.hpp"

namespace rankwise::io {

class HashCodes {
 public:
  /// The code with this hash for which `is_it(code)` holds, or else the next new one.
  template <class IsIt>
  int64_t find_or_add(uint64_t hash, const IsIt& is_it) {
    if (2 * size_ >= std::ssize(slots_)) grow();
    for (uint64_t at = hash;; ++at) {
      Slot& slot = slots_[at & mask()];
      if (slot.code < 0) return (slot = {hash, size_++}).code;
      if (slot.hash == hash && is_it(slot.code)) return slot.code;
    }
  }

  /// Likewise, but negative for a new one.
  template <class IsIt>
  int64_t find(uint64_t hash, const IsIt& is_it) const {
    for (uint64_t at = hash; !slots_.empty(); ++at) {
      const Slot& slot = slots_[at & mask()];
      if (slot.code < 0 || (slot.hash == hash && is_it(slot.code))) return slot.code;
    }
    return -1;
  }

  /// A large table misses the cache each time. Those who know their next values can wait for many at once.
  void prefetch(uint64_t hash) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[hash & mask()]);
  }

  /// The first code with this hash. Negative if there is none.
  int64_t likely_code(uint64_t hash) const {
    return find(hash, [](int64_t /*code*/) { return true; });
  }

 private:
  /// Open addressing, at most half full.
  struct Slot {
    uint64_t hash = 0;
    int64_t code = -1;
  };

  uint64_t mask() const { return slots_.size() - 1; }

  void grow() {
    const int64_t count = std::max<int64_t>(2 * std::ssize(slots_), 8);
    for (const Slot slot : std::exchange(slots_, large_vector<Slot>(count))) {
      if (slot.code < 0) continue;
      uint64_t at = slot.hash;
      while (slots_[at & mask()].code >= 0) ++at;
      slots_[at & mask()] = slot;
    }
  }

  int64_t size_ = 0;
  std::vector<Slot> slots_;
};

}  // namespace rankwise::io
