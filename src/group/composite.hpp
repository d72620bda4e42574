// Several columns of keys as one.
#pragma once

#include "src/core/computed_array.hpp"

namespace rankwise::group {

/// A code for each row, which sorts as its keys do, and is missing if one of them is. It has a digit for each
/// column: an integer's distance from the lowest, or else the key's rank among the different ones, which
/// every rank then holds in host memory.
class Composite final : public ComputedArray {
 public:
  /// Collective. The columns have one axis and one length, and must outlive the result. So must `filter`,
  /// which may be null, and is 0 or missing.
  static std::unique_ptr<Composite> of(const JobContext& context, const std::vector<Array*>& columns,
                                       Array* filter);

  /// From the order keys of codes, those of one column.
  void decode(size_t column, std::span<const uint64_t> codes, std::span<uint64_t> keys, int threads) const;

 private:
  struct Digit {
    Array* column;
    uint64_t lowest = 0;
    uint128 radix = 1;
    std::optional<std::vector<uint64_t>> listed = {};
    /// If codes would pass 64 bits, the first columns count as one, of the combinations that occur.
    std::unique_ptr<Composite> leading = {};

    /// Collective.
    void list_keys(const JobContext& context);
    size_t columns() const;
  };

  Composite(const JobContext& context, std::vector<Digit> digits);
  /// How many of the first `digits` fit a code together.
  static size_t fitting(const std::vector<Digit>& digits);
  static Description describe_codes(const std::vector<Digit>& digits);

  Needs needs() const override;
  void compute(Workspace& workspace, const Box& box, std::byte* to) override;

  std::vector<Digit> digits_;
};

}  // namespace rankwise::group
