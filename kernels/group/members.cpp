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

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    const uint64_t key = keys.at(row);
    int64_t group = 0;
    for (int64_t open = members.group_keys.size(); open > 1; open -= open / 2) {
      if (members.group_keys[group + open / 2] <= key) group += open / 2;
    }
    places[row] = {};
    if (members.group_keys[group] != key) return;
    const int64_t size = members.starts[group + 1] - members.starts[group];
    // Only a file that changes between two passes has more.
    if (const int64_t member = atomic_add(members.filled[group], 1); member < size)
      places[row] = Range{0, size}.shifted(members.starts[group] * columns + member);
  }
};

template <class Storage>
struct MoveValue {
  Columns values;
  Span<Range> places;
  KeyOf<Storage>* to;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const int64_t line = index / values.inner;
    const Range place = places[line % values.rows];
    const int64_t column = line / values.rows * values.inner + index % values.inner;
    if (!place.empty())
      to[place.begin + column * place.size()] =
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

}  // namespace

void collect_members(Stream& stream, const KeyColumn& keys, const Columns& values, const Members& members,
                     Span<Range> places) {
  for_each_index(stream, keys.rows, FindPlace{keys, members, values.count(), places});
  StorageTypes::visit(values.format.storage_type(), [&]<class Storage>(Storage) {
    for_each_index(stream, values.count() * values.rows,
                   MoveValue<Storage>{values, places, reinterpret_cast<KeyOf<Storage>*>(members.value_keys)});
  });
}

void describe_members(Stream& stream, const Members& members, int64_t columns, Span<int64_t> tops,
                      Span<int64_t> lengths) {
  for_each_index(stream, tops.size(), Describe{members, columns, tops, lengths});
}

}  // namespace rankwise::group
