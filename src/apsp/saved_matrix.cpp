#include "src/apsp/saved_matrix.hpp"

#include "src/core/device_stager.hpp"

namespace rankwise::apsp {
namespace {

static_assert(strip_bytes == 512 && tile_size == 64,
              "checkpoints hold padded rows, and whole tiles of pivots");

std::string pivots_done(const DensePlan& plan, int64_t pivots) {
  return fmt::format("{} of {} pivots", std::min(pivots, plan.vertices), plan.vertices);
}

}  // namespace

std::optional<ElementType> saved_distance_type(Checkpointer& checkpoint) {
  for (const ElementType type : DistanceTypes::members) {
    if (type.bytes == checkpoint.state().distance_bytes) return type;
  }
  return std::nullopt;
}

void require_space_for_matrix(Checkpointer& checkpoint, const DensePlan& plan) {
  const double bytes =
      static_cast<double>(plan.vertices * plan.type.bytes) * static_cast<double>(plan.columns());
  checkpoint.reserve(checkpoint.state().rows > 0 ? bytes : 2 * bytes);
}

void save_matrix(const JobContext& context, Checkpointer& checkpoint, const Distances& distances,
                 int64_t pivots) {
  const DensePlan& plan = distances.plan;
  const Block own = distances.own_rows().entries;
  if (checkpoint.state().pivots == pivots && checkpoint.state().distance_bytes == plan.type.bytes) return;
  checkpoint.start_anew();
  DeviceStager(context).store(
      own.bytes().address(), {distances.own_sources}, own.row_bytes(),
      [&](const Box& part, const std::byte* values) {
        const Range rows = part.front();
        const Bytes bytes{const_cast<std::byte*>(values), rows.size() * own.row_bytes()};
        checkpoint.write(rows.begin, {Block(bytes, plan.type, rows.size(), own.columns())});
      });
  checkpoint.commit({plan.vertices, own.row_bytes(), plan.type.bytes, pivots}, pivots_done(plan, pivots));
}

int64_t load_matrix(const JobContext& context, Checkpointer& checkpoint, const Distances& distances) {
  constexpr int64_t bytes_at_once = 1 << 24;
  const Block own = distances.own_rows().entries;
  const Checkpoint::State& state = checkpoint.state();
  if (state.rows != distances.plan.vertices || state.row_bytes != own.row_bytes() || state.pivots < 0 ||
      state.pivots > distances.plan.pivots() || state.pivots % tile_size != 0)
    throw checkpoint.damaged("its sizes do not fit this run");
  context.logger.notice(fmt::format("resuming from {}, after {}", checkpoint.name(),
                                    pivots_done(distances.plan, checkpoint.state().pivots)));
  std::vector<std::byte> on_host;
  for (const Range rows : Range{0, own.rows()}.pieces(ceil_div(bytes_at_once, own.row_bytes()))) {
    on_host.resize(rows.size() * own.row_bytes());
    checkpoint.read(distances.own_sources.begin + rows.begin,
                    {Block({on_host.data(), std::ssize(on_host)}, own.type(), rows.size(), own.columns())});
    const auto phase = context.during(Phase::transfer);
    context.stream().upload(own.slice(rows).bytes(), on_host.data());
  }
  return checkpoint.state().pivots;
}

}  // namespace rankwise::apsp
