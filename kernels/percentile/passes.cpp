#include "kernels/percentile/passes.hpp"

#include "kernels/primitives/random.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::percentile {
namespace {

/// Of one column. Their loads are on their way together.
constexpr int samples_at_once = 4;

template <class Storage>
struct TakeSamples {
  using Key = KeyOf<Storage>;

  Columns columns;
  int64_t stride;
  Matrix<Key> sample;
  bool by_column;  ///< Whether the loop's rows are the array's columns, which suits few of them.

  RANKWISE_PORTABLE void operator()(int64_t first, int64_t second) const {
    const int64_t start = (by_column ? second : first) * samples_at_once;
    const int64_t column = by_column ? first : second;
    const int64_t length = columns.length_of(column);
    const Storage* const top = columns.top_of<Storage>(column);
    Storage elements[samples_at_once];
    bool are_there[samples_at_once];
    for (int i = 0; i < samples_at_once; ++i) {
      // A fixed place within the stride could fall in step with a period of the data.
      const int64_t row =
          (start + i) * stride + static_cast<int64_t>((uint128{random_bits(0, start + i)} * stride) >> 64);
      are_there[i] = row < length;
      elements[i] = are_there[i] ? top[row * columns.inner] : 0;
    }
    for (int i = 0; i < samples_at_once; ++i) {
      if (start + i < sample.rows())
        sample(start + i, column) = are_there[i] ? columns.format.key(elements[i]) : last_key<Key>;
    }
  }
};

struct InterpolateCell {
  Selection found;
  Targets targets;
  KeyFormat format;
  Packing packing;

  Matrix<double> percentiles;

  RANKWISE_PORTABLE void operator()(int64_t index, int64_t column) const {
    double result = std::numeric_limits<double>::quiet_NaN();
    if (const int64_t valid = found.valid[column]; valid > 0) {
      const double low = packing.unpack(format.value(found.keys(column, 2 * index)));
      const double high = packing.unpack(format.value(found.keys(column, 2 * index + 1)));
      const double value =
          interpolate(low, high, position_of(targets.method, targets.numbers[index], valid).weight);
      if (value == value) result = value;  // NOLINT(misc-redundant-expression): the devices' own NaNs differ
    }
    percentiles(index, column) = result;
  }
};

struct NumberCell {
  Matrix<int64_t> indices;
  int64_t first;

  RANKWISE_PORTABLE void operator()(int64_t row, int64_t column) const {
    indices(row, column) = first + column;
  }
};

template <class Key>
struct FindEquals {
  Span<const Key> sorted;
  Span<const uint64_t> keys;
  Span<Range> equals;

  RANKWISE_PORTABLE int64_t count_below(uint64_t key, bool or_equal) const {
    Range open{0, sorted.size()};
    while (!open.empty()) {
      const int64_t middle = open.begin + open.size() / 2;
      const bool is_below = sorted[middle] < key || (or_equal && sorted[middle] == key);
      open = is_below ? Range{middle + 1, open.end} : Range{open.begin, middle};
    }
    return open.begin;
  }

  RANKWISE_PORTABLE void operator()(int64_t /*row*/, int64_t index) const {
    equals[index] = {count_below(keys[index], false), count_below(keys[index], true)};
  }
};

}  // namespace

void take_sample(Stream& stream, const Columns& columns, int64_t stride, const Block& sample) {
  const bool by_column = columns.count() < 128;
  const int64_t groups = ceil_div(sample.rows(), samples_at_once);
  StorageTypes::visit(columns.format.storage_type(), [&]<class Storage>(Storage) {
    const TakeSamples<Storage> body{columns, stride, sample.as<KeyOf<Storage>>(), by_column};
    for_each_cell(stream, by_column ? columns.count() : groups, by_column ? groups : columns.count(), body);
  });
}

void interpolate_percentiles(Stream& stream, const Selection& found, const Targets& targets,
                             const KeyFormat& format, Packing packing, Matrix<double> percentiles) {
  for_each_cell(stream, percentiles.rows(), percentiles.columns(),
                InterpolateCell{found, targets, format, packing, percentiles});
}

void number_rows(Stream& stream, Matrix<int64_t> indices, int64_t first) {
  for_each_cell(stream, indices.rows(), indices.columns(), NumberCell{indices, first});
}

void find_equals(Stream& stream, const Block& sorted, Span<const uint64_t> keys, Span<Range> equals) {
  KeyTypes::visit(sorted.type(), [&]<class Key>(Key) {
    for_each_cell(stream, 1, keys.size(), FindEquals<Key>{sorted.bytes().as<const Key>(), keys, equals});
  });
}

}  // namespace rankwise::percentile
