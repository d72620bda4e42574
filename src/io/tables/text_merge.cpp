// A sample sort. Splitters cut the texts into buckets that fit a core's cache, and a thread takes one at a
// time.
#include "src/io/tables/text_merge.hpp"

#include <boost/endian/conversion.hpp>
#include <numeric>

#include "src/core/base/key_sorter.hpp"
#include "src/io/tables/text_codes.hpp"
#include "src/io/text/cells.hpp"

namespace rankwise::io {
namespace {

/// Sorts the codes of texts that agree in their first `known` bytes. Eight bytes at a time are the keys.
void sort_by_text(std::span<int64_t> codes, const TextList& texts, size_t known, KeySorter& sorter) {
  constexpr size_t few_codes = 64;
  constexpr size_t most_known = 128;
  if (codes.size() <= few_codes || known >= most_known) {
    std::ranges::sort(codes, {}, [&](int64_t code) { return texts[code]; });
    return;
  }
  const KeySorter::Sorted sorted = sorter.sort(std::ssize(codes), 64, [&](int64_t at) {
    const std::string_view text = texts[codes[at]];
    uint64_t key = 0;
    text.copy(reinterpret_cast<char*>(&key), sizeof key, std::min(known, text.size()));
    return std::pair(boost::endian::big_to_native(key), codes[at]);
  });
  std::ranges::copy(sorted.items, codes.begin());
  std::vector<std::span<int64_t>> ties;
  for (size_t begin = 0, end = 0; begin < codes.size(); begin = end) {
    while (end < codes.size() && sorted.keys[end] == sorted.keys[begin]) ++end;
    if (end - begin > 1) ties.push_back(codes.subspan(begin, end - begin));
  }
  for (const std::span<int64_t> tied : ties) sort_by_text(tied, texts, known + sizeof(uint64_t), sorter);
}

std::vector<int64_t> sorted_order(const TextList& texts) {
  std::vector<int64_t> order(texts.size());
  std::iota(order.begin(), order.end(), 0);
  std::string_view prefix = order.empty() ? "" : texts[0];
  for (const int64_t code : order) {
    while (!texts[code].starts_with(prefix)) prefix.remove_suffix(1);
  }
  KeySorter sorter;
  sort_by_text(order, texts, prefix.size(), sorter);
  return order;
}

class ListMerger {
 public:
  ListMerger(std::vector<TextList> lists, const BooleanSpellings& booleans)
      : lists_(std::move(lists)), booleans_(booleans), folds_(!booleans[0].empty() || !booleans[1].empty()) {
    int64_t total = 0;
    for (size_t list = 0; list < lists_.size(); ++list) {
      for (const Range texts : Range{0, lists_[list].size()}.pieces(texts_per_block))
        blocks_.push_back({list, texts});
      total += lists_[list].size();
    }
    const int64_t buckets = std::min(ceil_div(total, texts_per_bucket), most_buckets);
    std::vector<std::string_view> sample;
    for (int64_t next = 0; const TextList& list : lists_) {
      for (; buckets > 1 && next < list.size(); next += total / (buckets * samples_per_bucket))
        sample.push_back(list[next]);
      next -= list.size();
    }
    splitters_ = choose_splitters(std::move(sample), buckets);
  }

  SortedTexts merge(const ReadTeam& team) && {
    team.run(std::ssize(blocks_), [&](int64_t block) { partition(blocks_[block]); });
    std::vector<TextList> buckets(splitters_.size() + 1);
    team.run(std::ssize(buckets), [&](int64_t bucket) { buckets[bucket] = sort_bucket(bucket); });

    std::vector<int64_t> firsts{0};
    int64_t bytes = 0;
    for (const TextList& bucket : buckets) {
      firsts.push_back(firsts.back() + bucket.size());
      bytes += bucket.bytes();
    }
    SortedTexts sorted{{}, std::vector<std::vector<int64_t>>(lists_.size())};
    team.run(std::ssize(lists_), [&](int64_t list) {
      sorted.places[list] = large_vector<int64_t>(std::exchange(lists_[list], {}).size());
    });
    sorted.texts.reserve(firsts.back(), bytes);
    for (TextList& bucket : buckets) sorted.texts.append(std::exchange(bucket, {}));
    team.run(std::ssize(blocks_), [&](int64_t index) {
      const Block block = std::move(blocks_[index]);
      int64_t* const places = &sorted.places[block.list][block.texts.begin];
      for (size_t bucket = 0; bucket < buckets.size(); ++bucket) {
        for (int64_t at = block.starts[bucket]; at < block.starts[bucket + 1]; ++at)
          places[block.members[at]] = firsts[bucket] + block.codes[at];
      }
    });
    return sorted;
  }

 private:
  static constexpr int64_t texts_per_block = 1 << 16;
  static constexpr int64_t texts_per_bucket = 1 << 14;
  static constexpr int64_t most_buckets = 1 << 8;
  static constexpr int64_t samples_per_bucket = 32;

  /// Some texts of a list, bucket by bucket.
  struct Block {
    size_t list;
    Range texts;
    std::vector<int64_t> starts = {};    ///< Of each bucket in the two below, and of the end.
    std::vector<uint16_t> members = {};  ///< Counted from the first of `texts`.
    std::vector<int64_t> codes = {};     ///< Within the bucket.
  };

  std::string_view text_of(const Block& block, int64_t member) const {
    const std::string_view text = lists_[block.list][block.texts.begin + member];
    const std::optional<bool> truth = folds_ ? parse_boolean(text) : std::nullopt;
    return truth ? booleans_[*truth ? 1 : 0] : text;
  }

  void partition(Block& block) const {
    std::vector<uint8_t> buckets(block.texts.size());
    block.starts.resize(splitters_.size() + 2);
    for (int64_t member = 0; member < block.texts.size(); ++member) {
      buckets[member] = std::ranges::upper_bound(splitters_, text_of(block, member)) - splitters_.begin();
      ++block.starts[buckets[member] + 1];
    }
    std::partial_sum(block.starts.begin(), block.starts.end(), block.starts.begin());
    block.members.resize(buckets.size());
    block.codes.resize(buckets.size());
    std::vector<int64_t> next = block.starts;
    for (size_t member = 0; member < buckets.size(); ++member)
      block.members[next[buckets[member]]++] = member;
  }

  TextList sort_bucket(int64_t bucket) {
    constexpr int64_t ahead = 8;
    TextCodes codes;
    for (Block& block : blocks_) {
      const TextList& list = lists_[block.list];
      for (int64_t at = block.starts[bucket], end = block.starts[bucket + 1]; at < end; ++at) {
        list.prefetch_start(block.texts.begin + block.members[std::min(at + 2 * ahead, end - 1)]);
        list.prefetch_letters(block.texts.begin + block.members[std::min(at + ahead, end - 1)]);
        block.codes[at] = codes.add(text_of(block, block.members[at]));
      }
    }
    const TextList found = std::move(codes).texts();
    TextList sorted;
    sorted.reserve(found.size(), found.bytes());
    std::vector<int64_t> places(found.size());
    for (const int64_t code : sorted_order(found)) {
      places[code] = sorted.size();
      sorted.push_back(found[code]);
    }
    for (Block& block : blocks_) {
      for (int64_t at = block.starts[bucket]; at < block.starts[bucket + 1]; ++at)
        block.codes[at] = places[block.codes[at]];
    }
    return sorted;
  }

  std::vector<TextList> lists_;
  const BooleanSpellings& booleans_;
  bool folds_;
  std::vector<Block> blocks_;
  std::vector<std::string_view> splitters_;
};

}  // namespace

SortedTexts merge_lists(const ReadTeam& team, std::vector<TextList> lists, const BooleanSpellings& booleans) {
  return ListMerger(std::move(lists), booleans).merge(team.alone());
}

std::vector<std::string_view> choose_splitters(std::vector<std::string_view> sample, int64_t parts) {
  std::ranges::sort(sample);
  std::vector<std::string_view> splitters;
  for (int64_t part = 1; part < parts; ++part)
    splitters.push_back(sample.empty() ? "" : sample[part * std::ssize(sample) / parts]);
  return splitters;
}

}  // namespace rankwise::io
