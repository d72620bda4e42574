#include "src/group/composite.hpp"

#include "src/group/spilled_groups.hpp"

namespace rankwise::group {
namespace {

constexpr int64_t missing_code = -1;
constexpr int128 most_codes = std::numeric_limits<int64_t>::max();

}  // namespace

Composite::Composite(const JobContext& context, const std::vector<Array*>& columns)
    : Array({.label = "the keys",
             .name = "",
             .shape = columns.front()->description().shape,
             .type = type_of<int64_t>,
             .marker = missing_code,
             .shards = columns.front()->description().shards,
             .is_confined = columns.front()->description().is_confined}) {
  int128 codes = 1;
  for (Array* const column : columns) {
    Place place{column, count_keys(context, *column).keys};
    if (codes * place.keys.size() > most_codes) {
      leading_.reset(new Composite(description(), std::exchange(places_, {}), std::move(leading_)));
      places_.push_back({leading_.get(), count_keys(context, *leading_).keys});
      codes = places_.front().keys.size();
    }
    codes *= place.keys.size();
    if (codes > most_codes)
      throw out_of_resources("{} has too many different keys to go with others", column->description().label);
    places_.push_back(std::move(place));
  }
}

void Composite::read(const Box& box, std::byte* to, int threads) {
  const int64_t rows = volume(box);
  auto* const codes = reinterpret_cast<int64_t*>(to);
  std::fill_n(codes, rows, 0);
  std::vector<uint64_t> stored(rows);
  for (const Place& place : places_) {
    place.column->read(box, reinterpret_cast<std::byte*>(stored.data()), threads);
    const KeyColumn keys{reinterpret_cast<std::byte*>(stored.data()),
                         place.column->description().key_format(), rows};
#pragma omp parallel for num_threads(threads)
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t digit = std::ranges::lower_bound(place.keys, keys.at(row)) - place.keys.begin();
      const bool is_missing = codes[row] == missing_code || digit == std::ssize(place.keys);
      codes[row] = is_missing ? missing_code : codes[row] * std::ssize(place.keys) + digit;
    }
  }
}

std::vector<uint64_t> Composite::decode(uint64_t key) const {
  auto code = description().key_format().bits<uint64_t>(key);
  std::vector<uint64_t> keys(places_.size());
  for (size_t index = places_.size(); index-- > 0; code /= places_[index].keys.size())
    keys[index] = places_[index].keys[code % places_[index].keys.size()];
  if (!leading_) return keys;
  std::vector<uint64_t> all = leading_->decode(keys.front());
  all.insert(all.end(), keys.begin() + 1, keys.end());
  return all;
}

}  // namespace rankwise::group
