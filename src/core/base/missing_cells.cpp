#include "src/core/base/missing_cells.hpp"

namespace rankwise {

MissingCells find_missing(Array& array, const Box& box, int threads) {
  constexpr int64_t cells_at_once = int64_t{1} << 23;
  const KeyFormat format = array.description().key_format();
  MissingCells missing;
  if (!format.can_be_missing()) return missing;
  StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
    const auto is_missing = [&](Storage bits) { return format.is_missing(format.key(bits)); };
    for (const Box& part : split(box, cells_at_once, array.description().chunk_shape)) {
      const std::vector<Storage> values = read_values<Storage>(array, part, threads);
      const int64_t count = std::ranges::count_if(values, is_missing);
      if (count > 0 && missing.count == 0)
        missing.first = cell_at(part, std::ranges::find_if(values, is_missing) - values.begin());
      missing.count += count;
    }
  });
  return missing;
}

}  // namespace rankwise
