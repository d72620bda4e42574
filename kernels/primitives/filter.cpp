#include "kernels/primitives/filter.hpp"

#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise {
namespace {

template <class Storage>
struct MarkFailure {
  const Storage* elements;
  KeyTest test;
  Span<uint8_t> has_failed;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const KeyOf<Storage> key = test.format.key(elements[index]);
    const bool is_within = key >= test.low && key <= test.high;
    has_failed[index] |= is_within == test.is_outside || test.format.is_missing(key) ? 1 : 0;
  }
};

template <class From, class To>
struct MaskFailure {
  const From* elements;
  bool is_signed;
  Span<uint8_t> has_failed;
  To* to;
  To gap;
  uint32_t* clash;  ///< Null if a gap among the elements is one already.

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const From bits = elements[index];
    const To wide = is_signed ? static_cast<To>(static_cast<std::make_signed_t<From>>(bits)) : bits;
    to[index] = has_failed[index] != 0 ? gap : wide;
    if (clash != nullptr && wide == gap && has_failed[index] == 0) atomic_max(*clash, 1);
  }
};

}  // namespace

void mark_failures(Stream& stream, const std::byte* elements, const KeyTest& test, Span<uint8_t> has_failed) {
  StorageTypes::visit(test.format.storage_type(), [&]<class Storage>(Storage) {
    for_each_index(stream, has_failed.size(),
                   MarkFailure<Storage>{reinterpret_cast<const Storage*>(elements), test, has_failed});
  });
}

void mask_failures(Stream& stream, const std::byte* elements, const KeyFormat& given,
                   Span<uint8_t> has_failed, std::byte* to, const KeyFormat& format, Span<uint32_t> clash) {
  const bool is_signed = given.type.kind == ElementType::Kind::signed_integer;
  StorageTypes::visit(given.storage_type(), [&]<class From>(From) {
    const auto* const from = reinterpret_cast<const From*>(elements);
    if (given.can_be_missing()) {
      return for_each_index(stream, has_failed.size(),
                            MaskFailure<From, From>{from, false, has_failed, reinterpret_cast<From*>(to),
                                                    format.bits<From>(last_key<KeyOf<From>>), nullptr});
    }
    for_each_index(stream, has_failed.size(),
                   MaskFailure<From, uint64_t>{from, is_signed, has_failed, reinterpret_cast<uint64_t*>(to),
                                               format.bits<uint64_t>(last_key<uint64_t>), clash.address()});
  });
}

}  // namespace rankwise
