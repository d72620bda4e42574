#include "src/group/cost.hpp"

#include "kernels/primitives/random.hpp"
#include "src/group/statistics.hpp"

namespace rankwise::group {
namespace {

/// Collective. From how often keys come twice among a rank's first rows. It is low for keys in order, which
/// are as cheap as few.
double guess_groups(World& world, const KeyedInput& input) {
  constexpr int64_t sampled_rows = 1 << 14;
  const Range own = input.keys.front().own_rows;
  const Range rows = Range{0, sampled_rows}.shifted(own.begin).within(own);
  std::vector<uint64_t> hashes(rows.size());
  for (Array* const key : input.key_arrays()) {
    StorageTypes::visit(key->description().key_format().storage_type(), [&]<class Storage>(Storage) {
      std::ranges::transform(hashes, read_values<Storage>(*key, {rows}, 1), hashes.begin(),
                             [](uint64_t hash, Storage bits) { return mix_bits(hash + bits); });
    });
  }
  std::ranges::sort(hashes);
  const auto repeats = static_cast<double>(hashes.end() - std::unique(hashes.begin(), hashes.end()));
  const double different = static_cast<double>(rows.size()) - repeats;
  const double groups = different + different * different / (2 * repeats + 1);
  return std::min(std::ranges::max(world.all_gather(groups)), static_cast<double>(input.values.rows()));
}

double core_seconds(World& world, const KeyedInput& input, const GroupOptions& options) {
  constexpr double many_rows = 1 << 22;
  constexpr double most_groups_in_cache = 1 << 15;
  const bool needs_members =
      !options.percents.empty() || std::ranges::count(options.stats, Statistic::distinct) > 0;
  const Tracking tracking = tracking_for(options);
  const auto rows = static_cast<double>(input.values.rows());
  const auto keys = static_cast<double>(input.keys.size());
  const double groups =
      keys > 0 && rows >= many_rows && options.calendar.empty() ? guess_groups(world, input) : 1;
  const double in_cache = 3e-9 + (tracking.sums ? 4e-9 : 0) + (tracking.squares ? 8e-9 : 0) +
                          (needs_members ? 2.5e-8 : 0) +
                          (!options.weights ? 0
                           : needs_members  ? 5e-8
                                            : 1.5e-8);
  const double past_cache = groups <= most_groups_in_cache ? 0 : tracking.squares ? 3e-8 : 1e-8;
  return (in_cache + past_cache) * input.values.cells() + (keys > 1 ? 5e-9 * keys : 0) * rows +
         1.5e-7 * groups;
}

}  // namespace

JobContext start_for(Session& session, const KeyedInput& input, const GroupOptions& options) {
  return session.start_by([&] { return core_seconds(session.world(), input, options); });
}

}  // namespace rankwise::group
