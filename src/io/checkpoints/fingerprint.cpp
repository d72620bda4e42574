#include "src/io/checkpoints/fingerprint.hpp"

#include <fmt/ranges.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <numeric>

#include "comm/partition.hpp"
#include "src/core/base/host.hpp"

namespace rankwise::io {
namespace {

template <class TextAt>
uint64_t checksum_of_texts(int64_t count, const TextAt& text_at) {
  uint64_t sum = 0;
  for (int64_t index = 0; index < count; ++index) {
    const auto& text = text_at(index);
    sum += checksum_of_rows(text.data(), {index, index + 1}, std::ssize(text));
  }
  return sum;
}

template <class T>
uint64_t checksum_of_list(std::span<const T> items) {
  static_assert(std::has_unique_object_representations_v<T>);
  return checksum_of_rows(items.data(), {0, 1}, static_cast<int64_t>(items.size_bytes()));
}

}  // namespace

uint64_t checksum_of_rows(const void* rows, Range numbers, int64_t row_bytes) {
  uint64_t sum = 0;
  const auto* row = static_cast<const std::byte*>(rows);
  for (int64_t number = numbers.begin; number < numbers.end; ++number, row += row_bytes)
    sum += XXH3_64bits_withSeed(row, row_bytes, number);
  return sum;
}

uint64_t join_checksums(World& world, uint64_t own) {
  const std::vector<uint64_t> all = world.all_gather(own);
  return std::accumulate(all.begin(), all.end(), uint64_t{0});
}

std::string fingerprint(const ReadTeam& team, Array& array) {
  constexpr int64_t cells_hashed_at_once = 1 << 22;
  const auto phase = team.world->timings().during(Phase::read);
  const Array::Description& description = array.description();
  const int64_t row_cells = volume(without_axis(description.shape, 0));
  Box own = whole(description.shape);
  own.front() = Partition(description.shape.front(), team.world->size()).share(team.world->rank());

  uint64_t sum = 0;
  if (volume(own) > 0) {
    const int64_t most = std::max({cells_hashed_at_once, row_cells,
                                   std::min(cells_in_a_layer_of_chunks(own, description.chunk_shape),
                                            buffer_bytes_within(team.free_bytes) / description.type.bytes)});
    std::vector<std::byte> cells;
    for (const Box& piece : split(own, most, description.chunk_shape)) {
      cells.resize(volume(piece) * description.type.bytes);
      array.read(piece, cells.data(), team.threads);
      sum += checksum_of_rows(cells.data(), piece.front(), row_cells * description.type.bytes);
    }
  }
  return fmt::format("{} {} from row {}, {:016x}", fmt::join(description.shape, " x "),
                     description.type.name(), description.axes.front().first,
                     join_checksums(*team.world, sum));
}

std::string fingerprint(const ReadTeam& team, const KeyArray& keys) {
  std::string values = fingerprint(team, *keys.array);
  if (!keys.texts) return values;
  const auto text_at = [&](int64_t index) { return (*keys.texts)[index]; };
  return fmt::format("{}, texts {:016x}", values, checksum_of_texts(keys.texts->size(), text_at));
}

std::string fingerprint(const ReadTeam& team, const Graph& graph) {
  const Vertices& vertices = graph.vertices;
  const std::string names =
      fmt::format("{} vertices, {:016x}", vertices.size(),
                  checksum_of_texts(vertices.size(), [&](int64_t vertex) { return vertices.name(vertex); }));
  if (const auto* list = std::get_if<EdgeList>(&graph.weights)) {
    return fmt::format("{}; {} edges in {}, {:016x}", names, list->edges.size(), list->weight_type.name(),
                       checksum_of_list(std::span(list->edges)));
  }
  const auto& matrix = std::get<WeightMatrix>(graph.weights);
  return fmt::format("{}; {}{}", names, fingerprint(team, *matrix.reader),
                     matrix.zero_is_edge ? ", with zero edges" : "");
}

std::string fingerprint(std::span<const int64_t> numbers) {
  return fmt::format("{}, {:016x}", numbers.size(), checksum_of_list(numbers));
}

}  // namespace rankwise::io
