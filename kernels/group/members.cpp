#include "kernels/group/members.hpp"

#include "kernels/runtime/loops.hpp"

namespace rankwise::group {
namespace {

/// A place runs from a row's key in the first column to that in the second. It is empty for other rows.
struct FindPlace {
  KeyColumn keys;
  Members members;
  int64_t columns;
  Span<Range> places;

  /// Negative for a row of another group.
  RANKWISE_PORTABLE int64_t group_of(int64_t row) const {
    const uint64_t key = keys.at(row);
    const uint64_t distance = key - members.group_keys[0];
    if (distance < static_cast<uint64_t>(members.group_keys.size()) &&
        members.group_keys[static_cast<int64_t>(distance)] == key)
      return static_cast<int64_t>(distance);
    const int64_t group = place_among(members.group_keys, key);
    return members.group_keys[group] == key ? group : -1;
  }

  RANKWISE_PORTABLE Range place_of(int64_t group, int64_t member) const {
    const int64_t size = members.starts[group + 1] - members.starts[group];
    // Only a file that changes between two passes has more.
    return member < size ? Range{0, size}.shifted(members.starts[group] * columns + member) : Range();
  }

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    const int64_t group = group_of(row);
    places[row] = group < 0 ? Range() : place_of(group, atomic_add(members.filled[group], 1));
  }

  /// On a CPU, whose threads would wait for each other's atomics.
  void take_together(Range rows) const {
    std::vector<int64_t> next(members.group_keys.size());
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      if (const int64_t group = places[row].begin = group_of(row); group >= 0) ++next[group];
    }
    for (int64_t group = 0; group < std::ssize(next); ++group)
      next[group] = atomic_add(members.filled[group], next[group]);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const int64_t group = places[row].begin;
      places[row] = group < 0 ? Range() : place_of(group, next[group]++);
    }
  }
};

template <class Storage>
struct MoveValue {
  Columns values;
  int64_t first_column;
  Span<const Range> places;
  KeyOf<Storage>* to;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const int64_t line = values.count() == 1 ? 0 : index / values.inner;
    const Range place = places[values.count() == 1 ? index : line % values.rows];
    const int64_t column = values.count() == 1 ? 0 : line / values.rows * values.inner + index % values.inner;
    if (!place.empty())
      to[place.begin + (first_column + column) * place.size()] =
          values.format.key(reinterpret_cast<const Storage*>(values.address)[index]);
  }
};

struct Describe {
  Members members;
  int64_t columns;
  Span<int64_t> tops;
  Span<int64_t> lengths;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const int64_t group = index / columns;
    lengths[index] = members.starts[group + 1] - members.starts[group];
    tops[index] = members.starts[group] * columns + index % columns * lengths[index];
  }
};

/// Each column has a hash table of twice its length, in which the first to come with a value leaves its
/// place.
template <class Key>
struct CountDistinct {
  Columns columns;
  KeyFormat values;
  Span<uint32_t> cells;
  Span<int64_t> counts;

  RANKWISE_PORTABLE Key key_at(int64_t index) const {
    const Key key = reinterpret_cast<const Key*>(columns.address)[index];
    // -0 has the key just below that of 0, which is the middle one.
    const Key zero = Key{1} << (8 * values.type.bytes - 1);
    return values.flip_if_negative != 0 && key == zero - 1 ? zero : key;
  }

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const Key key = key_at(index);
    if (values.is_missing(key)) return;
    const int64_t column = place_among(columns.tops, index);
    const int64_t top = columns.tops[column];
    const int64_t size = 2 * columns.lengths[column];
    const uint64_t hash = (key ^ uint64_t{key} >> 31) * 0x9E3779B97F4A7C15;
    for (auto cell = static_cast<int64_t>(uint128{hash} * size >> 64);;
         cell = cell + 1 < size ? cell + 1 : 0) {
      uint32_t held = atomic_peek(cells[2 * top + cell]);
      if (held == 0) held = atomic_replace(cells[2 * top + cell], 0, static_cast<uint32_t>(index - top + 1));
      if (held == 0) atomic_add(counts[column], 1);
      if (held == 0 || key_at(top + held - 1) == key) return;
    }
  }
};

}  // namespace

void count_distinct(Stream& stream, const Columns& columns, const KeyFormat& values, Span<uint32_t> cells,
                    Span<int64_t> counts) {
  stream.zero(cells.as<std::byte>());
  stream.zero(counts.as<std::byte>());
  KeyTypes::visit(values.key_type(), [&]<class Key>(Key) {
    for_each_index(stream, cells.size() / 2, CountDistinct<Key>{columns, values, cells, counts});
  });
}

void place_members(Stream& stream, const KeyColumn& keys, const Members& members, int64_t columns,
                   Span<Range> places) {
  const FindPlace find{keys, members, columns, places};
  const int64_t together = std::max(cells_for_threads, 8 * members.group_keys.size());
  if (stream.on_gpu() || together * stream.threads() > keys.rows) {
    for_each_index(stream, keys.rows, find);
  } else {
#pragma omp parallel for num_threads(stream.threads())
    for (int64_t first = 0; first < keys.rows; first += together)
      find.take_together({first, std::min(first + together, keys.rows)});
  }
}

void move_members(Stream& stream, const Columns& values, int64_t first_column, Span<const Range> places,
                  const Members& members) {
  StorageTypes::visit(values.format.storage_type(), [&]<class Storage>(Storage) {
    for_each_index(stream, values.count() * values.rows,
                   MoveValue<Storage>{values, first_column, places,
                                      reinterpret_cast<KeyOf<Storage>*>(members.value_keys)});
  });
}

void describe_members(Stream& stream, const Members& members, int64_t columns, Span<int64_t> tops,
                      Span<int64_t> lengths) {
  for_each_index(stream, tops.size(), Describe{members, columns, tops, lengths});
}

}  // namespace rankwise::group
