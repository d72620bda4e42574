// Several columns of keys as one.
#pragma once

#include "src/core/base/array.hpp"
#include "src/core/base/context.hpp"

namespace rankwise::group {

/// A code for each row, which sorts as its keys do, and is missing if one of them is. The digits of a code
/// are the ranks of its keys among the different ones of their columns, which every rank holds in host
/// memory.
class Composite final : public Array {
 public:
  /// Collective. The columns have one axis and one length, and must outlive the result.
  Composite(const JobContext& context, const std::vector<Array*>& columns);

  void read(const Box& box, std::byte* to, int threads) override;

  /// From the order key of a code, that of each column.
  std::vector<uint64_t> decode(uint64_t key) const;

 private:
  struct Place {
    Array* column;
    std::vector<uint64_t> keys;
  };

  Composite(const Description& description, std::vector<Place> places, std::unique_ptr<Composite> leading)
      : Array(description), places_(std::move(places)), leading_(std::move(leading)) {}

  std::vector<Place> places_;
  /// If codes would pass 63 bits, the first columns count as one, of the combinations that occur.
  std::unique_ptr<Composite> leading_;
};

}  // namespace rankwise::group
