#include "kernels/group/keys.hpp"

#include "kernels/primitives/random.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::group {
namespace {

template <class Storage>
struct DecodeKey {
  Span<const uint64_t> keys;
  KeyFormat format;
  Storage* elements;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    elements[index] = format.bits<Storage>(static_cast<KeyOf<Storage>>(keys[index]));
  }
};

struct DenseSlot {
  KeyColumn keys;
  uint64_t lowest;
  Span<uint32_t> ids;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    const uint64_t key = keys.at(row);
    ids[row] = keys.is_missing(key) ? no_slot : static_cast<uint32_t>(key - lowest);
  }
};

struct Rehash {
  KeyHash hash;

  RANKWISE_PORTABLE void operator()(int64_t slot) const {
    const int64_t mask = hash.cells.size() - 1;
    int64_t cell = static_cast<int64_t>(mix_bits(hash.keys[slot]) >> 1) & mask;
    while (atomic_replace(hash.cells[cell], 0, static_cast<uint32_t>(slot + 1)) != 0)
      cell = (cell + 1) & mask;
  }
};

/// Until it is settled, a new key stands in its cell as the slot that its row would have after the known
/// ones.
struct Claim {
  KeyHash hash;
  KeyColumn keys;
  Span<uint32_t> ids;
  Newcomers newcomers;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    const uint64_t key = keys.at(row);
    ids[row] = no_slot;
    if (keys.is_missing(key)) return;
    const int64_t known = hash.keys.size();
    const int64_t mask = hash.cells.size() - 1;
    int64_t cell = static_cast<int64_t>(mix_bits(key) >> 1) & mask;
    for (;; cell = (cell + 1) & mask) {
      int64_t held = atomic_peek(hash.cells[cell]);
      if (held == 0) held = atomic_replace(hash.cells[cell], 0, static_cast<uint32_t>(known + row + 1));
      if (held == 0) newcomers.rows[atomic_add(newcomers.count[0], 1)] = static_cast<uint32_t>(row);
      if (held == 0 || key == (held <= known ? hash.keys[held - 1] : keys.at(held - 1 - known))) break;
    }
    ids[row] = static_cast<uint32_t>(cell);
  }
};

struct Settle {
  KeyHash hash;
  KeyColumn keys;
  Span<uint32_t> ids;
  Span<const uint32_t> newcomers;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const int64_t slot = hash.keys.size() - newcomers.size() + index;
    hash.keys[slot] = keys.at(newcomers[index]);
    hash.cells[ids[newcomers[index]]] = static_cast<uint32_t>(slot + 1);
  }
};

struct SlotOfCell {
  Span<uint32_t> cells;
  Span<uint32_t> ids;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    if (ids[row] != no_slot) ids[row] = cells[ids[row]] - 1;
  }
};

template <class Code>
struct AppendDigit {
  KeyColumn keys;
  uint64_t lowest;
  uint64_t radix;
  Span<const uint64_t> listed;
  Span<Code> codes;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    const uint64_t key = keys.at(row);
    const uint64_t digit = listed.size() > 0 ? place_among(listed, key) : key - lowest;
    const bool is_missing = codes[row] == last_key<Code> || keys.is_missing(key) || digit >= radix;
    codes[row] = is_missing ? last_key<Code> : static_cast<Code>(codes[row] * radix + digit);
  }
};

}  // namespace

void append_digits(Stream& stream, const KeyColumn& keys, uint64_t lowest, uint64_t radix,
                   Span<const uint64_t> listed, const Block& codes) {
  KeyTypes::visit(codes.type(), [&]<class Code>(Code) {
    for_each_index(stream, keys.rows,
                   AppendDigit<Code>{keys, lowest, radix, listed, codes.bytes().as<Code>()});
  });
}

void decode_keys(Stream& stream, Span<const uint64_t> keys, const KeyFormat& format, std::byte* elements) {
  StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
    for_each_index(stream, keys.size(),
                   DecodeKey<Storage>{keys, format, reinterpret_cast<Storage*>(elements)});
  });
}

void find_dense_slots(Stream& stream, const KeyColumn& keys, uint64_t lowest, Span<uint32_t> ids) {
  for_each_index(stream, keys.rows, DenseSlot{keys, lowest, ids});
}

void rehash(Stream& stream, const KeyHash& hash) { for_each_index(stream, hash.keys.size(), Rehash{hash}); }

void claim_cells(Stream& stream, const KeyHash& hash, const KeyColumn& keys, Span<uint32_t> ids,
                 const Newcomers& newcomers) {
  for_each_index(stream, keys.rows, Claim{hash, keys, ids, newcomers});
}

void settle_cells(Stream& stream, const KeyHash& hash, const KeyColumn& keys, Span<uint32_t> ids,
                  Span<const uint32_t> newcomers) {
  for_each_index(stream, newcomers.size(), Settle{hash, keys, ids, newcomers});
  for_each_index(stream, keys.rows, SlotOfCell{hash.cells, ids});
}

}  // namespace rankwise::group
