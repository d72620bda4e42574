#include "kernels/tree/attributes.hpp"

#include "kernels/primitives/atomics.hpp"
#include "kernels/primitives/sort.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise::tree {
namespace {

/// An entry as a key whose lowest 32 bits are sorted, so that its tag moves along at no cost in memory.
constexpr uint64_t packed(Entry entry) { return uint64_t{entry.tag} << 32 | entry.code; }
constexpr Entry unpacked(uint64_t key) {
  return {static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32)};
}

template <class Code, class Real>
RANKWISE_PORTABLE Code code_of_real(Real value) {
  constexpr Code sign = Code{1} << (8 * sizeof(Code) - 1);
  Code bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return std::isnan(value) ? ~Code{0} : (bits & sign) != 0 ? ~bits : bits | sign;
}

constexpr int lowest_byte(ElementType type) {
  return type.kind == ElementType::Kind::signed_integer ? -128 : 0;
}

/// `values` is null unless they are float64, which are sorted by their lower bits first. Bytes are sorted as
/// they are, in one pass.
struct LoadKeys {
  ColumnSlab slab;
  Lists lists;
  Matrix<uint64_t> keys;
  double* values;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t row = cell / lists.columns;
    const int64_t column = cell % lists.columns;
    const double value = slab.points(row, slab.first + column) + 0.0;  // -0 is 0
    if (values != nullptr) values[column * lists.codes + row] = value;
    const uint32_t code = values != nullptr ? static_cast<uint32_t>(code_of_real<uint64_t>(value))
                          : slab.points.type.bytes == 1
                              ? static_cast<uint32_t>(value - lowest_byte(slab.points.type))
                              : code_of_real<uint32_t>(static_cast<float>(value));
    keys(column, row) = packed({code, static_cast<uint32_t>(row)});
  }
};

/// The float64 of the key at `cell`, while the values are still by row.
constexpr double value_by_row(const Lists& lists, const uint64_t* keys, int64_t cell) {
  return lists.values[cell - cell % lists.codes + unpacked(keys[cell]).tag];
}

struct TakeUpperBits {
  Lists lists;
  uint64_t* keys;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const auto code = static_cast<uint32_t>(code_of_real<uint64_t>(value_by_row(lists, keys, cell)) >> 32);
    keys[cell] = packed({code, unpacked(keys[cell]).tag});
  }
};

struct GatherValues {
  Lists lists;
  const uint64_t* keys;
  double* sorted;

  RANKWISE_PORTABLE void operator()(int64_t cell) const { sorted[cell] = value_by_row(lists, keys, cell); }
};

/// The code of a float64 is the first position that it has in the sorted column.
struct MakeEntries {
  Matrix<uint64_t> keys;
  Lists lists;
  ElementType type;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    const int64_t position = cell / lists.columns;
    const int64_t column = cell % lists.columns;
    Entry entry = unpacked(keys(column, position));
    if (type.bytes == 1)
      entry.code =
          code_of_real<uint32_t>(static_cast<float>(static_cast<int>(entry.code) + lowest_byte(type)));
    if (lists.values != nullptr && entry.code != missing_code) {
      const double* const values = lists.values + column * lists.codes;
      const double value = values[position];
      int64_t begin = position > 0 && values[position - 1] == value ? 0 : position;
      for (int64_t end = position; begin < end;) {
        const int64_t middle = (begin + end) / 2;
        (values[middle] < value ? begin : end) = middle + (values[middle] < value ? 1 : 0);
      }
      entry.code = static_cast<uint32_t>(begin);
    }
    lists[column][position] = entry;
  }
};

Block keys_in(const Buffer<Entry>& memory, const Lists& lists) {
  return {memory.slice({0, lists.columns * lists.codes}).as<std::byte>(), type_of<uint64_t>, lists.columns,
          lists.codes};
}

/// A task counts the values that end in a stretch of a column, until the column has too many.
struct CountFewValues {
  static constexpr int64_t stretch = 256;

  OwnLists lists;
  uint32_t* counts;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t rows = lists.first.codes;
    const List list = lists[task % lists.columns()];
    uint32_t& count = counts[task % lists.columns()];
    const Range own = Range{0, stretch}.shifted(task / lists.columns() * stretch).within({0, rows});
    for (int64_t position = own.begin; position < own.end && atomic_peek(count) <= Attributes::many_values;) {
      const uint32_t code = list[position].code;
      if (code == missing_code || (own.end < rows && list[own.end].code == code)) return;
      if (atomic_add(count, 1) >= Attributes::many_values) return;
      position = list.find(position, own.end, code + 1);
    }
  }
};

Range half_of(int64_t columns, size_t half) {
  const int64_t most = ceil_div(columns, 2);
  return Range{0, most}.shifted(half == 0 ? 0 : most).within({0, columns});
}

}  // namespace

Attributes::Attributes(Device& device, int64_t rows, Range columns,
                       const std::vector<uint8_t>& are_categories, std::function<ColumnSlab(Range)> fetch)
    : device_(device),
      are_categories_(device,
                      {are_categories.begin() + columns.begin, are_categories.begin() + columns.end}) {
  ElementType type;
  for (size_t half = 0; half < halves_.size(); ++half) {
    const Range own = half_of(columns.size(), half);
    if (own.empty()) continue;
    const ColumnSlab slab = fetch(own.shifted(columns.begin));
    type = slab.points.type;
    make_half(half, rows, columns, own, type);
    const int64_t cells = own.size() * rows;
    for_each_task(device.stream(), cells, cells,
                  LoadKeys{slab, halves_[half], keys_in(memory_[half], halves_[half]).as<uint64_t>(),
                           const_cast<double*>(halves_[half].values)});
  }
  fetch = nullptr;
  spare_ = {device, memory_[0].span().size()};
  const Buffer<std::byte> scratch(device, device.is_gpu() && !columns.empty() ? sort_scratch_bytes(rows) : 0);
  for (size_t half = 0; half < halves_.size() && halves_[half].columns > 0; ++half)
    sort_half(half, type, scratch.span());
  spare_ = {};
}

Attributes::Attributes(Device& device, int64_t entries, const std::vector<uint8_t>& are_categories,
                       ElementType type)
    : device_(device), are_categories_(device, are_categories) {
  const Range columns{0, std::ssize(are_categories)};
  for (size_t half = 0; half < halves_.size(); ++half) {
    if (const Range own = half_of(columns.size(), half); !own.empty())
      make_half(half, entries, columns, own, type);
  }
}

Attributes::Attributes(const Attributes& original, int64_t entries, const Fill& fill)
    : device_(original.device_), halves_(original.halves_) {
  for (size_t half = 0; half < halves_.size() && halves_[half].columns > 0; ++half) {
    lay_out(half, entries);
    fill(original.halves_[half], halves_[half]);
  }
}

void Attributes::make_half(size_t half, int64_t entries, Range columns, Range own, ElementType type) {
  const bool is_wide = type.bytes == 8;
  if (is_wide && half == 0) values_ = {device_, columns.size() * entries};
  halves_[half] = {.entries = nullptr,
                   .column_stride = 0,
                   .run_stride = 0,
                   .first_column = columns.begin + own.begin,
                   .columns = own.size(),
                   .are_categories = are_categories_.slice(own).address(),
                   .values = is_wide ? values_.span().address() + own.begin * entries : nullptr,
                   .codes = entries};
  lay_out(half, entries);
}

void Attributes::lay_out(size_t half, int64_t entries) {
  Lists& lists = halves_[half];
  const int64_t length = round_up(entries, List::run);
  memory_[half] = {device_, halves_[0].columns * length};
  lists.entries = memory_[half].span().address();
  lists.column_stride = device_.is_gpu() ? List::run : length;
  lists.run_stride = List::run * lists.columns;
}

void Attributes::sort_half(size_t half, ElementType type, Bytes scratch) {
  Stream& stream = device_.stream();
  Lists& lists = halves_[half];
  const int64_t cells = lists.columns * lists.codes;
  BlockPair keys{keys_in(memory_[half], lists), keys_in(spare_, lists)};
  BlockPair no_indices;
  sort_rows(stream, keys, no_indices, type.bytes == 1 ? 8 : 32, scratch);
  if (lists.values != nullptr) {
    for_each_task(stream, cells, cells, TakeUpperBits{lists, keys[0].as<uint64_t>().address()});
    sort_rows(stream, keys, no_indices, 32, scratch);
    const Bytes sorted = keys[1].bytes();
    for_each_task(stream, cells, cells,
                  GatherValues{lists, keys[0].as<uint64_t>().address(), sorted.as<double>().address()});
    stream.copy(const_cast<double*>(lists.values), sorted.address(), sorted.size());
  }
  if (keys[1].bytes().as<Entry>().address() != lists.entries) std::swap(memory_[half], spare_);
  lists.entries = memory_[half].span().address();
  for_each_task(stream, cells, cells, MakeEntries{keys[0].as<uint64_t>(), lists, type});
}

int64_t Attributes::bytes(int64_t entries, int64_t columns, ElementType type) {
  const int64_t lists = (std::min<int64_t>(columns, 2) + 1) * ceil_div(columns, 2);
  return round_up(entries, List::run) *
             (lists * int64_t{sizeof(Entry)} + (type.bytes == 8 ? 8 * columns : 0)) +
         sort_scratch_bytes(entries) + columns;
}

std::vector<uint8_t> Attributes::have_many_values() const {
  Stream& stream = device_.stream();
  const Buffer<uint32_t> counts(device_, lists().columns());
  const int64_t tasks = lists().columns() * ceil_div(halves_[0].codes, CountFewValues::stretch);
  stream.zero(counts.span().as<std::byte>());
  for_each_task(stream, tasks, tasks, CountFewValues{lists(), counts.span().address()});
  std::vector<uint8_t> answers(lists().columns());
  std::ranges::transform(stream.download(counts.span()), answers.begin(),
                         [](uint32_t count) { return count > many_values; });
  return answers;
}

void Attributes::reorder(const Fill& fill) {
  if (spare_.span().size() == 0) spare_ = {device_, memory_[0].span().size()};
  for (size_t half = 0; half < halves_.size() && halves_[half].columns > 0; ++half) {
    const Lists from = halves_[half];
    halves_[half].entries = spare_.span().address();
    fill(from, halves_[half]);
    std::swap(memory_[half], spare_);
  }
}

}  // namespace rankwise::tree
