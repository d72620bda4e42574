// Lists of any length: a list and the distances of some more rows are sorted together.
#include "kernels/knn/methods.hpp"
#include "kernels/primitives/order_key.hpp"
#include "kernels/primitives/sort.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise::knn {
namespace {

// A key and a row, twice, and a byte of scratch.
constexpr int64_t bytes_per_pair = 33;
constexpr int64_t most_pairs = int64_t{1} << 26;
constexpr uint64_t sign_bit = uint64_t{1} << 63;

/// The list comes first, so the stable sort leaves equal distances in the order of their rows.
struct MeasurePairs {
  Search search;
  Matrix<uint64_t> keys;
  Matrix<int64_t> rows;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t query = cell / keys.columns();
    const int64_t place = cell % keys.columns();
    const int64_t row = place - search.k();
    if (query == 0 && row >= 0) search.inspect(row);
    const Neighbour pair = row < 0 ? search.list(query)[place] : search.measure(query, row);
    keys(query, place) = static_cast<uint64_t>(order_key(pair.distance)) ^ sign_bit;
    rows(query, place) = pair.row;
  }
};

struct KeepNearest {
  Matrix<Neighbour> best;
  Matrix<uint64_t> keys;
  Matrix<int64_t> rows;

  RANKWISE_PORTABLE void operator()(int64_t query, int64_t place) const {
    best(query, place) = {from_order_key<double>(static_cast<int64_t>(keys(query, place) ^ sign_bit)),
                          rows(query, place)};
  }
};

void sort_with_lists(Device& device, const Search& search) {
  const int64_t queries = search.queries.rows();
  const int64_t length = search.k() + search.data.rows;
  const auto make = [&](ElementType type) { return BlockBuffer(device, type, queries, length); };
  const std::array memory{make(type_of<uint64_t>), make(type_of<uint64_t>), make(type_of<int64_t>),
                          make(type_of<int64_t>)};
  const Buffer<std::byte> scratch(device, sort_scratch_bytes(length));
  BlockPair keys{memory[0].block(), memory[1].block()};
  BlockPair rows{memory[2].block(), memory[3].block()};
  for_each_task(device.stream(), queries * length, queries * length * search.width(),
                MeasurePairs{search, keys[0].as<uint64_t>(), rows[0].as<int64_t>()});
  sort_rows(device.stream(), keys, rows, 64, scratch.span());
  for_each_cell(device.stream(), queries, search.k(),
                KeepNearest{search.best, keys[0].as<uint64_t>(), rows[0].as<int64_t>()});
}

}  // namespace

int64_t least_for_sorting(int64_t k) { return sort_scratch_bytes(0) + (k + k / 4 + 1) * bytes_per_pair; }

void search_by_sorting(Device& device, const Search& search, int64_t workspace) {
  const int64_t pairs =
      std::min((workspace - sort_scratch_bytes(0)) / bytes_per_pair, most_pairs + 2 * search.k());
  for (const Range rows : Range{0, search.data.rows}.pieces(pairs - search.k())) {
    for (const Range queries : Range{0, search.queries.rows()}.pieces(pairs / (search.k() + rows.size())))
      sort_with_lists(device, search.of_rows(rows).of_queries(queries));
  }
}

}  // namespace rankwise::knn
