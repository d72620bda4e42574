#include "src/io/graphs/vertex_numbers.hpp"

#include <algorithm>
#include <bit>

#include "kernels/primitives/random.hpp"
#include "src/core/base/key_sorter.hpp"

namespace rankwise::io {
namespace {

struct EdgeEnds {
  std::span<apsp::Edge> edges;
  std::span<int64_t> lone;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (apsp::Edge& edge : edges) visit(edge.from), visit(edge.to);
    for (int64_t& id : lone) visit(id);
  }
};

/// With a bit for each of `range` possible ids, which mostly stay in the cache.
std::vector<int64_t> number_close_ids(const EdgeEnds& ends, int64_t low, int64_t range) {
  struct Marks {
    uint32_t bits = 0;
    uint32_t before = 0;  ///< It wraps only for more vertices than a graph may have.
  };
  std::vector<Marks> marks = large_vector<Marks>(ceil_div(range, 32));
  ends.for_each(
      [low, all = marks.data()](int64_t id) { all[(id - low) >> 5].bits |= 1U << ((id - low) & 31); });
  std::vector<int64_t> sorted;
  for (int64_t word = 0; word < std::ssize(marks); ++word) {
    marks[word].before = sorted.size();
    for (uint32_t bits = marks[word].bits; bits != 0; bits &= bits - 1)
      sorted.push_back(low + 32 * word + std::countr_zero(bits));
  }
  if (std::ssize(sorted) == range) {
    if (low != 0) ends.for_each([low](int64_t& id) { id -= low; });
    return sorted;
  }
  ends.for_each([low, all = marks.data()](int64_t& id) {
    const Marks own = all[(id - low) >> 5];
    id = own.before + std::popcount(own.bits & ((1U << ((id - low) & 31)) - 1));
  });
  return sorted;
}

/// Gives each end the code of its first appearance, and returns the ids by code.
std::vector<int64_t> code_far_ids(const EdgeEnds& ends) {
  constexpr size_t lead = 12;
  HashCodes codes;
  std::vector<int64_t> ids;
  const auto code = [&](int64_t& id) {
    // No two ids mix to the same bits.
    const int64_t found = codes.find_or_add(mix_bits(id), [](int64_t) { return true; });
    if (found == std::ssize(ids)) ids.push_back(id);
    id = found;
  };
  for (size_t at = 0; at < ends.edges.size(); ++at) {
    const apsp::Edge& later = ends.edges[std::min(at + lead, ends.edges.size() - 1)];
    codes.prefetch(mix_bits(later.from)), codes.prefetch(mix_bits(later.to));
    code(ends.edges[at].from), code(ends.edges[at].to);
  }
  for (int64_t& id : ends.lone) code(id);
  return ids;
}

std::vector<int64_t> number_far_ids(const EdgeEnds& ends, int64_t low) {
  std::vector<int64_t> ids = code_far_ids(ends);
  const auto least = static_cast<uint64_t>(low);
  KeySorter sorter;
  const KeySorter::Sorted sorted =
      sorter.sort(std::ssize(ids), 64, [&](int64_t code) { return std::pair(ids[code] - least, code); });
  std::vector<uint32_t> places = large_vector<uint32_t>(std::ssize(ids));
  for (size_t place = 0; place < ids.size(); ++place) {
    ids[place] = static_cast<int64_t>(sorted.keys[place] + least);
    places[sorted.items[place]] = place;
  }
  ends.for_each([all = places.data()](int64_t& code) { code = all[code]; });
  return ids;
}

}  // namespace

std::vector<int64_t> number_ids(std::vector<apsp::Edge>& edges, std::vector<int64_t> ids) {
  const EdgeEnds ends{edges, ids};
  int64_t low = std::numeric_limits<int64_t>::max();
  int64_t high = std::numeric_limits<int64_t>::min();
  ends.for_each([&](int64_t id) { low = std::min(low, id), high = std::max(high, id); });
  const int128 range = int128{high} - low + 1;
  // Marks then take at most a third as much as the edges.
  const bool are_close = range > 0 && range <= 32 * int128{std::ssize(edges)};
  return are_close ? number_close_ids(ends, low, static_cast<int64_t>(range)) : number_far_ids(ends, low);
}

void NameTickets::redeem() {
  static_assert(TextCodes::batch % 2 == 0, "A row's tickets are redeemed together.");
  const auto codes = codes_.add_batch(waiting_);
  waiting_.clear();
  for (apsp::Edge& edge : std::span(edges_).subspan(std::exchange(edges_with_codes_, edges_.size())))
    edge = {codes[edge.from], codes[edge.to], edge.weight};
}

}  // namespace rankwise::io
