#include "kernels/tree/attributes.hpp"

#include <bit>

#include "kernels/primitives/sort.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise::tree {
namespace {

// Two keys and two rows, and a byte of scratch.
constexpr int64_t bytes_per_sorted_value(ElementType type) { return (type.bytes == 8 ? 16 : 8) + 17; }
constexpr int64_t columns_sorted_at_once(int64_t half) { return ceil_div(half, 8); }

template <class Key>
using RealOf = std::conditional_t<sizeof(Key) == 8, double, float>;

template <class Key>
struct MakeKeys {
  ColumnSlab slab;
  Matrix<Key> keys;
  Matrix<int64_t> rows;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
    const int64_t row = cell / keys.rows();
    const int64_t column = cell % keys.rows();
    const auto value = static_cast<RealOf<Key>>(slab.points(row, slab.first + column) + 0.0);  // -0 is 0
    Key bits = 0;
    memcpy(&bits, &value, sizeof bits);
    keys(column, row) = std::isnan(value) ? ~Key{0} : (bits & sign) != 0 ? ~bits : bits | sign;
    rows(column, row) = row;
  }
};

/// A wide value's code is the first position that it has in the sorted column.
template <class Key>
struct MakeEntries {
  Matrix<Key> keys;
  Matrix<int64_t> rows;
  Lists lists;
  int64_t first;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t position = cell / keys.rows();
    const int64_t column = cell % keys.rows();
    const Key key = keys(column, position);
    auto code = static_cast<uint32_t>(key);
    if constexpr (sizeof(Key) == 8) {
      int64_t begin = position > 0 && keys(column, position - 1) == key ? 0 : position;
      for (int64_t end = position; begin < end;) {
        const int64_t middle = (begin + end) / 2;
        (keys(column, middle) < key ? begin : end) = middle + (keys(column, middle) < key ? 1 : 0);
      }
      code = key == ~Key{0} ? missing_code : static_cast<uint32_t>(begin);
      const uint64_t bits = key >> 63 != 0 ? key ^ Key { 1 } << 63 : ~key;
      memcpy(const_cast<double*>(lists.values) + (first + column) * lists.rows + position, &bits,
             sizeof bits);
    }
    lists.at(first + column, position) = {code, lists.tag_of(rows(column, position))};
  }
};

struct LookForManyValues {
  Lists lists;
  uint8_t* answers;

  RANKWISE_PORTABLE void operator()(int64_t column) const {
    int64_t count = 0;
    for (int64_t position = 0; position < lists.rows && count <= Attributes::many_values; ++count) {
      const uint32_t code = lists.at(column, position).code;
      if (code == missing_code) break;
      position = lists.find(column, position, lists.rows, code + 1);
    }
    answers[column] = count > Attributes::many_values ? 1 : 0;
  }
};

}  // namespace

Attributes::Attributes(Device& device, int64_t rows, Range columns,
                       const std::vector<uint8_t>& are_categories, Labels labels,
                       std::function<ColumnSlab(Range)> fetch)
    : device_(device),
      labels_(labels.of_rows),
      are_categories_(device,
                      {are_categories.begin() + columns.begin, are_categories.begin() + columns.end}) {
  const int64_t most = ceil_div(columns.size(), 2);
  constexpr int64_t run = Lists::run;
  const int64_t length = round_up(rows, run);
  const auto label_bits = static_cast<int>(std::bit_width<uint64_t>(labels.classes - 1));
  const bool has_room = rows << label_bits <= int64_t{1} << 32 && label_bits < 32;
  for (int64_t half = 0; half < 2; ++half) {
    const Range own = Range{half * most, (half + 1) * most}.within({0, columns.size()});
    if (own.empty()) continue;
    const ColumnSlab slab = fetch(own.shifted(columns.begin));
    const bool is_wide = slab.points.type.bytes == 8;
    if (is_wide && half == 0) values_ = {device, columns.size() * rows};
    memory_[half] = {device, most * length};
    halves_[half] = {memory_[half].span().address(),
                     device.is_gpu() ? run : length,
                     device.is_gpu() ? run * own.size() : run,
                     columns.begin + own.begin,
                     own.size(),
                     are_categories_.slice(own).address(),
                     is_wide ? values_.span().address() + own.begin * rows : nullptr,
                     rows,
                     labels.of_rows,
                     has_room ? label_bits : 0};
    sort_columns(halves_[half], slab);
  }
  fetch = nullptr;
  spare_ = {device, most * length};
}

void Attributes::sort_columns(const Lists& lists, ColumnSlab slab) {
  Stream& stream = device_.stream();
  const auto sort_as = [&]<class Key>(Key) {
    for (const Range some : Range{0, lists.columns}.pieces(columns_sorted_at_once(lists.columns))) {
      const auto make = [&](ElementType type) { return BlockBuffer(device_, type, some.size(), lists.rows); };
      const std::array memory{make(type_of<Key>), make(type_of<Key>), make(type_of<int64_t>),
                              make(type_of<int64_t>)};
      const Buffer<std::byte> scratch(device_, sort_scratch_bytes(lists.rows));
      BlockPair keys{memory[0].block(), memory[1].block()};
      BlockPair rows{memory[2].block(), memory[3].block()};
      const int64_t cells = some.size() * lists.rows;
      for_each_task(
          stream, cells, cells,
          MakeKeys<Key>{{slab.points, slab.first + some.begin}, keys[0].as<Key>(), rows[0].as<int64_t>()});
      sort_rows(stream, keys, rows, 8 * sizeof(Key), scratch.span());
      for_each_task(stream, cells, cells,
                    MakeEntries<Key>{keys[0].as<Key>(), rows[0].as<int64_t>(), lists, some.begin});
    }
  };
  if (lists.values != nullptr) return sort_as(uint64_t{});
  sort_as(uint32_t{});
}

int64_t Attributes::bytes(int64_t rows, int64_t columns, ElementType type) {
  const int64_t half = ceil_div(columns, 2);
  const int64_t kept =
      std::min<int64_t>(columns, 2) * half * int64_t{sizeof(Entry)} + (type.bytes == 8 ? 8 * columns : 0);
  const int64_t for_sorting = half * type.bytes + columns_sorted_at_once(half) * bytes_per_sorted_value(type);
  return round_up(rows, Lists::run) * (kept + std::max(for_sorting, half * int64_t{sizeof(Entry)})) +
         sort_scratch_bytes(0) + columns;
}

std::vector<uint8_t> Attributes::have_many_values() const {
  const Buffer<uint8_t> answers(device_, halves_[0].columns + halves_[1].columns);
  for (const Lists& lists : halves_) {
    uint8_t* const own = answers.span().address() + (&lists == halves_.data() ? 0 : halves_[0].columns);
    for_each_task(device_.stream(), lists.columns, 0, LookForManyValues{lists, own});
  }
  return device_.stream().download(answers.span());
}

void Attributes::reorder(const std::function<void(const Lists&, const Lists&)>& fill) {
  for (size_t half = 0; half < halves_.size() && halves_[half].columns > 0; ++half) {
    const Lists from = halves_[half];
    halves_[half].entries = spare_.span().address();
    fill(from, halves_[half]);
    std::swap(memory_[half], spare_);
  }
}

}  // namespace rankwise::tree
