// The table of the groups that a rank owns, and the exchange that fills it.
#pragma once

#include "src/core/row_exchange.hpp"
#include "src/group/accumulator.hpp"

namespace rankwise::group {

/// All ranks cut their partial tables at common keys, and each part is merged into the table of the rank
/// that owns its range. For small tables that is a reduce-scatter; for large ones it keeps any rank from
/// holding every group.
class KeyRangeOwner {
 public:
  KeyRangeOwner(const JobContext& context, const TableKind& kind, ElementType key_type, int64_t rows)
      : table(context, kind, key_type, rows), context_(context), kind_(kind) {}

  /// Collective. Takes its range of every rank's `partial`, about `bytes_at_once` at a time.
  void receive(std::optional<Accumulator> partial, int64_t bytes_at_once);

  Accumulator table;

 private:
  struct Offer {
    std::optional<Accumulator>& partial;  ///< Let go as soon as all of it is packed.
    const Listing& listing;
    const Buffer<uint64_t>& keys;
    Digits digits;
    const RowExchange& parts;  ///< Of the listing.
  };

  /// Collective. From a sample of the sorted `keys`, of which the ranks have `counts`.
  void choose_borders(const Buffer<uint64_t>& keys, const std::vector<int64_t>& counts);
  /// The part of `keys` that each rank owns.
  std::vector<Range> cut(const Buffer<uint64_t>& keys) const;
  void trade(const Offer& offer, Range steps);

  JobContext context_;
  TableKind kind_;
  std::vector<uint64_t> borders_;  ///< The first key of each rank but the root.
};

}  // namespace rankwise::group
