#include "kernels/apsp/sweeps.hpp"

#include <utility>

#include "build_info.hpp"
#include "kernels/apsp/tile.hpp"
#include "kernels/runtime/indexing.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apsp/sweeps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankwise::apsp::cpu::HWY_NAMESPACE {

/// The loops over lanes are left to the compiler, which has this instruction set for all that is inlined.
template <class T>
HWY_FLATTEN bool sweep_as(const Ladder& ladder, Span<const int32_t> sources, Matrix<T> rows,
                          std::byte* memory) {
  using OwnTile = Tile<T, tile_bytes(false), 1>;
  using Own = typename OwnTile::Own;
  const int64_t vertices = ladder.core.end;
  const OwnTile tile{reinterpret_cast<Own*>(memory),
                     reinterpret_cast<int32_t*>(memory + vertices * sizeof(Own))};
  const TypedEdges<T> up(ladder.up);
  const TypedEdges<T> down(ladder.down);

  std::fill_n(tile.stamps, vertices, OwnTile::never);
  std::fill_n(&tile.at(ladder.core.begin), ladder.core.size(), Own::unreached());
  const auto reach = [&](int64_t place) -> Own& {
    if (std::exchange(tile.stamps[place], 0) == OwnTile::never) tile.at(place) = Own::unreached();
    return tile.at(place);
  };
  for (int64_t lane = 0; lane < sources.size(); ++lane) reach(ladder.places[sources[lane]]).lanes[lane] = 0;
  for (int64_t place = 0; place < ladder.core.begin; ++place) {
    if (tile.stamps[place] == OwnTile::never) continue;
    const Own own = tile.at(place);
    for (int64_t edge = up.starts[place]; edge < up.starts[place + 1]; ++edge)
      reach(up.ends[edge]).relax(own, up.weights[edge]);
  }

  for (int32_t round = 1, last_change = 0; last_change == round - 1; ++round) {
    if (round > ladder.most_rounds) return false;
    for (int64_t step = 0; step < ladder.core.size(); ++step) {
      const int64_t place = round % 2 == 0 ? ladder.core.begin + step : vertices - 1 - step;
      if (tile.settle_in_core(down, place, round)) last_change = round;
    }
  }
  for (int64_t place = ladder.core.begin - 1; place >= 0; --place) tile.come_down(down, place);

  constexpr int64_t vertices_at_once = 32;
  for (int64_t first = 0; first < vertices; first += vertices_at_once) {
    const int64_t count = std::min(vertices_at_once, vertices - first);
    Own gathered[vertices_at_once];
    for (int64_t index = 0; index < count; ++index) gathered[index] = tile.at(ladder.places[first + index]);
    for (int64_t lane = 0; lane < sources.size(); ++lane) {
      for (int64_t index = 0; index < count; ++index) rows(lane, first + index) = gathered[index].lanes[lane];
    }
  }
  return true;
}

bool sweep_tile(const Ladder& ladder, Span<const int32_t> sources, const Block& rows, std::byte* memory) {
  if (rows.type() == type_of<uint32_t>) return sweep_as(ladder, sources, rows.as<uint32_t>(), memory);
  return sweep_as(ladder, sources, rows.as<uint64_t>(), memory);
}

}  // namespace rankwise::apsp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankwise::apsp::cpu {

HWY_EXPORT(sweep_tile);

bool sweep_tiles(const Ladder& ladder, Span<const int32_t> sources, const Block& rows, Bytes scratch) {
  const std::vector<Range> tiles = Range{0, sources.size()}.pieces(tile_bytes(false) / rows.type().bytes);
  const int64_t each = sweep_scratch_bytes(false, ladder.core.end);
  const int64_t workers = scratch.size() / each;
  bool is_done = true;
#pragma omp parallel for num_threads(workers) reduction(&& : is_done)
  for (int64_t worker = 0; worker < workers; ++worker) {
    for (int64_t tile = worker; is_done && tile < std::ssize(tiles); tile += workers) {
      is_done = HWY_DYNAMIC_DISPATCH(sweep_tile)(ladder, sources.slice(tiles[tile]), rows.slice(tiles[tile]),
                                                 scratch.address() + worker * each);
    }
  }
  return is_done;
}

}  // namespace rankwise::apsp::cpu

bool rankwise::apsp::sweep_rows(Stream& stream, const Ladder& ladder, Span<const int32_t> sources,
                                const Block& rows, Bytes scratch, Span<int32_t> flag) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::sweep_rows(stream, ladder, sources, rows, scratch, flag);
  }
  return cpu::sweep_tiles(ladder, sources, rows, scratch);
}
#endif
