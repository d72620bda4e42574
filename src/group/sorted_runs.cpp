#include "src/group/sorted_runs.hpp"

#include <numeric>

namespace rankwise::group {

void SortedRuns::add(const Accumulator& table) {
  const Listing listing = table.list();
  if (listing.count == 0) return;
  const auto put_aside = [&](Bytes bytes) {
    std::byte* const place = log_.append(bytes.size());
    context_.stream().fetch(place, bytes.address(), bytes.size());
    return place;
  };
  const std::byte* const keys = put_aside(table.keys_of(listing, {0, listing.count}).span().as<std::byte>());
  Run run{{reinterpret_cast<const uint64_t*>(keys), static_cast<size_t>(listing.count)},
          table.states().digits};
  const StateTable packed(context_.device, kind_, listing.count, run.digits);
  combine(context_.stream(), packed.states(), {}, table.states(), listing.from(0), listing.count);
  std::ranges::transform(packed.fields(), run.fields.begin(), put_aside, &Block::bytes);
  runs_.push_back(run);
}

// Each run has fewer than `step` keys between two samples, and those of all runs fill half a range at most.
std::vector<uint64_t> SortedRuns::cut(int64_t most_groups) const {
  const std::vector<int64_t> runs = context_.world.all_gather(std::ssize(runs_));
  const int64_t step =
      std::max<int64_t>(1, most_groups / 2 / std::reduce(runs.begin(), runs.end(), int64_t{1}));
  const auto make_distinct = [](std::vector<uint64_t>& keys) {
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  };
  std::vector<uint64_t> samples;
  for (const Run& run : runs_) {
    for (int64_t index = step - 1; index < std::ssize(run.keys); index += step)
      samples.push_back(run.keys[index]);
    log_.page_out();
  }
  make_distinct(samples);
  samples = context_.world.all_gather_joined(samples);
  make_distinct(samples);
  std::vector<uint64_t> lasts;
  for (const Range some : Range{0, std::ssize(samples)}.pieces(ceil_div(most_groups, 2 * step)))
    lasts.push_back(samples[some.end - 1]);
  lasts.push_back(std::numeric_limits<uint64_t>::max());
  return lasts;
}

void SortedRuns::merge_into(Accumulator& table, uint64_t last) {
  // Reading maps the neighbouring pages too.
  constexpr int runs_between_page_outs = 32;
  int used = 0;
  for (Run& run : runs_) {
    const std::span left = run.keys.subspan(run.merged);
    if (++used % runs_between_page_outs == 0) log_.page_out();
    const int64_t count = std::ranges::upper_bound(left, last) - left.begin();
    if (count == 0) continue;
    const Buffer<uint64_t> keys(context_.device, count);
    const StateTable part(context_.device, kind_, count, run.digits);
    context_.stream().upload(keys.span(), left.data());
    for (size_t field = 0; field < run.fields.size(); ++field) {
      const Block& block = part.fields()[field];
      context_.stream().upload(block.bytes(), run.fields[field] + run.merged * block.row_bytes());
    }
    table.merge(keys.span(), part.states(), {{0, keys.span().size()}});
    run.merged += count;
  }
  log_.page_out();
}

}  // namespace rankwise::group
