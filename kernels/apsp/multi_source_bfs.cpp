// A distance is the number of levels for which a source had not yet reached a vertex. Counted in Gray code,
// that changes one plane of bits a level.
#include "kernels/apsp/multi_source_bfs.hpp"

#include "kernels/apsp/distance.hpp"
#include "kernels/apsp/sweeps.hpp"
#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise::apsp {
namespace {

// A GPU is asked only this often whether the search has ended.
constexpr int32_t levels_between_looks = 4;

struct MarkSources {
  Span<const int32_t> sources;
  Matrix<uint64_t> reached;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    atomic_add(reached(sources[row], row / 64), uint64_t{1} << row % 64);
  }
};

template <int words>
struct Spread {
  struct alignas(16) Bits {
    uint64_t of[words];
  };

  Adjacency into;
  uint32_t packs;  ///< Of a vertex.
  const Bits* before;
  Bits* after;
  Bits* plane;
  int32_t level;
  int32_t* last_change;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t vertex = packs == 1 ? task : task / packs;
    const Bits* const column = before + (task - vertex * packs);
    const Bits own = before[task];
    Bits grown = own;
    Bits counted{};
    if ((level & (level - 1)) != 0) counted = plane[task];
    uint64_t lacking = 0;
    for (int word = 0; word < words; ++word) {
      counted.of[word] ^= ~own.of[word];
      lacking |= ~own.of[word];
    }
    for (int64_t edge = into.starts[vertex], end = lacking != 0 ? into.starts[vertex + 1] : 0; edge < end;
         ++edge) {
      const Bits other = column[int64_t{into.targets[edge]} * packs];
      for (int word = 0; word < words; ++word) grown.of[word] |= other.of[word];
    }
    plane[task] = counted;
    after[task] = grown;
    uint64_t fresh = 0;
    for (int word = 0; word < words; ++word) fresh |= grown.of[word] ^ own.of[word];
    if (fresh != 0 && atomic_peek(*last_change) != level)
      atomic_max(*reinterpret_cast<uint32_t*>(last_change), level);
  }
};

/// Bit i of the lowest eight becomes the lowest of byte i.
constexpr uint64_t bits_to_bytes(uint64_t bits) {
  return ((bits & 0x7f) * 0x0002040810204081 & 0x0101010101010101) | (bits & 0x80) << 49;
}

/// A task has one vertex and 64 sources.
template <class T, int digits>
struct WriteRows {
  Matrix<uint64_t> reached;
  const uint64_t* planes;
  int plane_count;
  T weight;
  Matrix<T> rows;

  RANKWISE_PORTABLE void operator()(int64_t word, int64_t vertex) const {
    uint64_t bytes[digits][8] = {};
    uint64_t bits = 0;
    for (int digit = digits - 1; digit >= 0; --digit) {
      for (int plane = (plane_count < 8 * digit + 8 ? plane_count : 8 * digit + 8) - 1; plane >= 8 * digit;
           --plane) {
        bits ^= planes[(plane * reached.rows() + vertex) * reached.columns() + word];
        for (int part = 0; part < 8; ++part)
          bytes[digit][part] = bytes[digit][part] << 1 | bits_to_bytes(bits >> 8 * part);
      }
    }
    const uint64_t is_reached = reached(vertex, word);
    for (int part = 0; part < 8; ++part) {
      for (int lane = 8 * part; lane < 8 * part + 8 && 64 * word + lane < rows.rows(); ++lane) {
        T levels = 0;
        for (int digit = 0; digit < digits; ++digit)
          levels |= static_cast<T>(bytes[digit][part] >> lane % 8 * 8 & 255) << 8 * digit;
        rows(64 * word + lane, vertex) = (is_reached >> lane & 1) != 0 ? levels * weight : unreachable<T>;
      }
    }
  }
};

}  // namespace

bool multi_source_bfs(Stream& stream, const Adjacency& into, int64_t weight, int64_t most_levels,
                      Span<const int32_t> sources, const Block& rows, Bytes scratch, Span<int32_t> flag) {
  const int64_t vertices = rows.columns();
  const int64_t words = round_up(sources.size(), bfs_granule(stream.on_gpu())) / 64;
  const auto layer = [&](int64_t index) {
    return scratch.as<uint64_t>().slice(Range{0, vertices * words}.shifted(index * vertices * words));
  };
  stream.zero(layer(0).as<std::byte>());
  stream.zero(flag.as<std::byte>());
  for_each_task(stream, sources.size(), 0, MarkSources{sources, {layer(0).address(), vertices, words}});

  int32_t level = 0;
  const auto spread = [&]<int count>() {
    using Bits = typename Spread<count>::Bits;
    const auto bits_of = [&](int64_t index) { return layer(index).template as<Bits>().address(); };
    for_each_task(
        stream, vertices * words / count, into.targets.size() * words,
        Spread<count>{into, static_cast<uint32_t>(words / count), bits_of((level - 1) % 2),
                      bits_of(level % 2), bits_of(2 + std::countr_zero(static_cast<uint32_t>(level))), level,
                      flag.address()});
  };
  do {
    if (++level > most_levels) return false;
    stream.on_gpu() ? spread.operator()<bfs_granule(true) / 64>()
                    : spread.operator()<bfs_granule(false) / 64>();
  } while ((stream.on_gpu() && level % levels_between_looks != 0) || stream.download(flag).front() == level);

  SparseTypes::visit(rows.type(), [&]<class T>(T) {
    const auto write = [&]<int digits>() {
      for_each_cell(stream, ceil_div(sources.size(), 64), vertices,
                    WriteRows<T, digits>{{layer(level % 2).address(), vertices, words},
                                         layer(2).address(),
                                         static_cast<int>(std::bit_width(static_cast<uint32_t>(level))),
                                         static_cast<T>(weight),
                                         rows.as<T>()});
    };
    level < 256 ? write.template operator()<1>() : write.template operator()<4>();
  });
  return true;
}

}  // namespace rankwise::apsp
