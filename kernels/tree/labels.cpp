#include "kernels/tree/labels.hpp"

#include "kernels/primitives/atomics.hpp"
#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::tree {
namespace {

template <class Storage>
struct CopyLabel {
  const Storage* labels;
  uint64_t highest;
  Span<uint32_t> to;
  Span<uint32_t> occur;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    to[row] = static_cast<uint32_t>(labels[row]);
    uint32_t& count = occur[labels[row] > highest ? occur.size() - 1 : static_cast<int64_t>(labels[row])];
    if (atomic_peek(count) == 0) atomic_store(count, 1);
  }
};

struct RenumberLabel {
  Span<uint32_t> labels;
  Span<uint32_t> numbers;

  RANKWISE_PORTABLE void operator()(int64_t row) const { labels[row] = numbers[labels[row]]; }
};

}  // namespace

void copy_labels(Stream& stream, const Block& labels, Span<uint32_t> to, Span<uint32_t> occur) {
  const ElementType type = labels.type();
  // The bits of a negative label lie above those of any other.
  const int64_t value_bits = 8 * type.bytes - (type.kind == ElementType::Kind::signed_integer ? 1 : 0);
  const uint64_t highest = std::min<uint64_t>(occur.size() - 2, ~uint64_t{0} >> (64 - value_bits));
  StorageTypes::visit({ElementType::Kind::unsigned_integer, type.bytes}, [&]<class Storage>(Storage) {
    for_each_index(stream, to.size(),
                   CopyLabel<Storage>{labels.bytes().as<Storage>().address(), highest, to, occur});
  });
}

void renumber_labels(Stream& stream, Span<uint32_t> labels, Span<uint32_t> numbers) {
  for_each_index(stream, labels.size(), RenumberLabel{labels, numbers});
}

}  // namespace rankwise::tree
