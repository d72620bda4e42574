// The filter on the GPU goes through the rows in growing rounds, each with the limits that those before
// found.
#include "kernels/knn/tiles.hpp"
#include "kernels/runtime/cuda.hpp"

namespace rankwise::knn::gpu {
namespace {

/// Limits only fall, so a round that is longer by as much as the fullest pool had room for will hardly spill.
/// Masses of ties spill whatever is done, and must not make the rounds endless; a gathering wants them all.
/// Where limits are still to be found, short rounds let fewer rows pass.
Range next_round(const Search& search, Range last, int64_t capacity, int64_t highest_count) {
  const int64_t fitting = last.size() * capacity / std::max<int64_t>(highest_count, 1);
  const int64_t least = search.gathering ? capacity / tile_points : ceil_div(last.end, 8);
  return {last.end, last.end + std::clamp(fitting, least, (search.has_limits ? 31 : 3) * last.end)};
}

void filter_in_rounds(Device& device, const Search& search, const Frame& frame, const CodedRows& rows,
                      ScoreTiles* score) {
  Stream& stream = device.stream();
  const int64_t count = search.count();
  const int64_t filled_up = round_up(count, query_granule);
  const int64_t capacity = pool_capacity(search.k());
  const Buffer<std::byte> codes(device, filled_up * rows.panels() * panel_chunks * chunk_bytes);
  const Buffer<QueryMargins> margins(device, count);
  const Buffer<float> limits(device, filled_up);
  const Buffer<int32_t> counts(device, count);
  const Buffer<Candidate> pools(device, count * capacity);
  const Buffer<uint32_t> uppers(device, count * capacity);
  const Buffer<uint32_t> spills(device, count * spill_words(rows.count));
  const Buffer<uint32_t> highest_count(device, 1);
  const CodedQueries queries{{codes.span().address(), rows.chunks, static_cast<int>(count)},
                             margins.span().address(),
                             limits.span().address(),
                             counts.span().address(),
                             static_cast<int>(capacity),
                             pools.span().address(),
                             uppers.span().address(),
                             static_cast<int>(spill_words(rows.count)),
                             spills.span().address(),
                             highest_count.span().address()};
  stream.zero(spills.span().as<std::byte>());
  encode_queries(stream, search, frame, queries);

  const int64_t all_tiles = ceil_div(rows.count, tile_points);
  for (Range tiles{0, search.has_limits ? capacity / tile_points : 2 + 2 * search.k() / tile_points};;) {
    tiles = tiles.within({0, all_tiles});
    stream.zero(highest_count.span().as<std::byte>());
    score(stream, frame, queries, rows, tiles);
    settle_pools(stream, search, queries, rows, tiles);
    if (tiles.end == all_tiles) return;
    tiles = next_round(search, tiles, capacity, stream.download(highest_count.span()).front());
  }
}

void filter_with(Device& device, const Search& search, const Frame& frame, int64_t room, ScoreTiles* score) {
  const CodeShape shape{{search.metric, search.width(), search.k()}, frame.is_coarse};
  const int64_t per_query = bytes_per_coded_query(shape, std::min(search.data.rows, longest_segment));
  const int64_t queries_at_once =
      std::min(room / 2 / per_query / query_granule * query_granule, round_up(search.count(), query_granule));
  const int64_t fitting = (room - queries_at_once * per_query) / bytes_per_coded_row(shape);
  const int64_t longest = std::min(fitting / tile_points * tile_points, longest_segment);
  for (const Range part : Range{0, search.data.rows}.even_pieces(longest)) {
    const Search segment = search.of_rows(part);
    const Shuffle shuffle(part.size());
    const int64_t filled_up = round_up(part.size(), tile_points);
    const Buffer<std::byte> codes(device, filled_up * bytes_of_codes(shape));
    const Buffer<float> lows(device, filled_up);
    const Buffer<float> spans(device, filled_up);
    const CodedRows rows{
        {codes.span().address(), static_cast<int>(chunks_of_point(shape)), static_cast<int>(part.size())},
        shuffle,
        lows.span().address(),
        spans.span().address()};
    encode_rows(device.stream(), segment, frame, rows);
    for (const Range queries : Range{0, search.count()}.pieces(queries_at_once))
      filter_in_rounds(device, segment.of_queries(queries), frame, rows, score);
  }
}

}  // namespace

void filter(Device& device, const Search& search, const Frame& frame, int64_t workspace) {
  const bool is_hopper = gpu_attribute(cudaDevAttrComputeCapabilityMajor) == 9 &&
                         gpu_attribute(cudaDevAttrComputeCapabilityMinor) == 0;
  filter_with(device, search, frame, workspace,
              is_hopper && uses_products(search.metric) ? score_tiles_on_hopper : score_tiles);
}

void filter_as_on_any_gpu(Device& device, const Search& search, const Frame& frame, int64_t workspace) {
  filter_with(device, search, frame, workspace, score_tiles);
}

}  // namespace rankwise::knn::gpu
