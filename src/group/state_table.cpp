#include "src/group/state_table.hpp"

#include <numeric>

namespace rankwise::group {

std::array<int64_t, 6> TableKind::field_bytes(Digits digits) const {
  const int64_t words = columns * int64_t{sizeof(int64_t)};
  return {2 * columns * values.key_type().bytes,
          tracking.positions ? 2 * words : 0,
          tracking.counts ? words : 0,
          digits.count * words,
          tracking.squares ? digits.of_squares().count * words : 0,
          sizeof(uint32_t)};
}

int64_t TableKind::slot_bytes(Digits digits) const {
  const auto bytes = field_bytes(digits);
  return std::accumulate(bytes.begin(), bytes.end(), int64_t{0});
}

// An even number of slots keeps the positions aligned.
StateTable::StateTable(Device& device, const TableKind& kind, int64_t slots, Digits digits)
    : kind_(kind), digits_(digits), memory_(device, round_up(slots, 2) * kind.slot_bytes(digits)) {
  if (slots > 0) device.stream().zero(memory_.span());
  const auto widths = kind.field_bytes(digits);
  Range bytes;
  for (size_t field = 0; field < fields_.size(); ++field) {
    bytes = {bytes.end, bytes.end + round_up(slots, 2) * widths[field]};
    fields_[field] = {memory_.slice(bytes), type_of<uint8_t>, slots, widths[field]};
  }
}

States StateTable::states(Range slots) const {
  const auto address = [&](size_t field) {
    return fields_[field].columns() == 0 ? nullptr : fields_[field].slice(slots).bytes().address();
  };
  return {.format = kind_.values,
          .slots = slots.size(),
          .columns = kind_.columns,
          .digits = digits_,
          .extremes = address(0),
          .counts = reinterpret_cast<int64_t*>(address(2)),
          .positions = reinterpret_cast<Ends<uint64_t>*>(address(1)),
          .limbs = reinterpret_cast<int64_t*>(address(3)),
          .met_missing = reinterpret_cast<uint32_t*>(address(5)),
          .square_limbs = reinterpret_cast<int64_t*>(address(4))};
}

}  // namespace rankwise::group
