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

constexpr int64_t keys_ahead = 16;

constexpr int64_t home_of(const KeyHash& hash, uint64_t key) {
  return static_cast<int64_t>(mix_bits(key) >> 1) & (hash.cells.size() - 1);
}

/// On a CPU, starts to fetch the cell of a key that is some way on.
[[gnu::always_inline]] RANKWISE_PORTABLE inline void look_ahead([[maybe_unused]] const KeyHash& hash,
                                                                [[maybe_unused]] uint64_t key) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(&hash.cells[home_of(hash, key)], 1);
#endif
}

struct Rehash {
  KeyHash hash;

  RANKWISE_PORTABLE void operator()(int64_t slot) const {
    const int64_t mask = hash.cells.size() - 1;
    int64_t cell = home_of(hash, hash.keys[slot]);
    if (slot + keys_ahead < hash.keys.size()) look_ahead(hash, hash.keys[slot + keys_ahead]);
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

  /// Whether the row has brought a new key.
  RANKWISE_PORTABLE bool claim(int64_t row) const {
    const uint64_t key = keys.at(row);
    ids[row] = no_slot;
    if (keys.is_missing(key)) return false;
    const int64_t known = hash.keys.size();
    for (int64_t cell = home_of(hash, key);; cell = (cell + 1) & (hash.cells.size() - 1)) {
      int64_t held = atomic_peek(hash.cells[cell]);
      if (held == 0) held = atomic_replace(hash.cells[cell], 0, static_cast<uint32_t>(known + row + 1));
      if (held != 0 && key != (held <= known ? hash.keys[held - 1] : keys.at(held - 1 - known))) continue;
      ids[row] = static_cast<uint32_t>(cell);
      return held == 0;
    }
  }

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    if (claim(row)) newcomers.rows[atomic_add(newcomers.count[0], 1)] = static_cast<uint32_t>(row);
  }
};

/// The threads of a CPU would queue for the counter, and so each lists its newcomers first.
void claim_on_cpu(int threads, const Claim& all) {
  constexpr int64_t at_once = 2048;
#pragma omp parallel for num_threads(threads) if (all.keys.rows >= cells_for_threads)
  for (int64_t first = 0; first < all.keys.rows; first += at_once) {
    const Claim own = all;
    const int64_t end = std::min(first + at_once, own.keys.rows);
    uint32_t listed[at_once];
    int64_t count = 0;
    for (int64_t row = first; row < end; ++row) {
      if (row + keys_ahead < end) look_ahead(own.hash, own.keys.at(row + keys_ahead));
      if (own.claim(row)) listed[count++] = static_cast<uint32_t>(row);
    }
    std::copy_n(listed, count, own.newcomers.rows.address() + atomic_add(own.newcomers.count[0], count));
  }
}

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
  const Claim claim{hash, keys, ids, newcomers};
  stream.on_gpu() ? for_each_index(stream, keys.rows, claim) : claim_on_cpu(stream.threads(), claim);
}

void settle_cells(Stream& stream, const KeyHash& hash, const KeyColumn& keys, Span<uint32_t> ids,
                  Span<const uint32_t> newcomers) {
  for_each_index(stream, newcomers.size(), Settle{hash, keys, ids, newcomers});
  for_each_index(stream, keys.rows, SlotOfCell{hash.cells, ids});
}

}  // namespace rankwise::group
