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
  Span<uint32_t> strays;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    to[row] = static_cast<uint32_t>(labels[row]);
    if (labels[row] > highest) atomic_add(strays[0], 1);
  }
};

}  // namespace

void copy_labels(Stream& stream, const Block& labels, int64_t classes, Span<uint32_t> to,
                 Span<uint32_t> strays) {
  const ElementType type = labels.type();
  // The bits of a negative label lie above those of any other.
  const int64_t value_bits = 8 * type.bytes - (type.kind == ElementType::Kind::signed_integer ? 1 : 0);
  const uint64_t highest = std::min<uint64_t>(classes - 1, ~uint64_t{0} >> (64 - value_bits));
  StorageTypes::visit({ElementType::Kind::unsigned_integer, type.bytes}, [&]<class Storage>(Storage) {
    for_each_index(stream, to.size(),
                   CopyLabel<Storage>{labels.bytes().as<Storage>().address(), highest, to, strays});
  });
}

}  // namespace rankwise::tree
