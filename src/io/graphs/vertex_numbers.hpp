// From the ids or names at the ends of edges to positions.
#pragma once

#include "kernels/apsp/weights.hpp"
#include "src/io/tables/text_codes.hpp"

namespace rankwise::io {

/// Replaces the ends of `edges` by their places among the ids, which it returns. `ids` are further ones.
std::vector<int64_t> number_ids(std::vector<apsp::Edge>& edges, std::vector<int64_t> ids);

/// Gives codes to the names at the ends of a growing list of edges. It looks many up at once, and until then
/// the ends are tickets.
class NameTickets {
 public:
  explicit NameTickets(std::vector<apsp::Edge>& edges) : edges_(edges) {}

  /// For the source and then the target of each row, before its edges are added.
  int64_t ticket(std::string_view name) {
    if (waiting_.size() == TextCodes::batch) redeem();
    waiting_.push_back(name);
    return waiting_.size() - 1;
  }

  /// All ends are then codes of these.
  TextList finish() && {
    redeem();
    return std::move(codes_).texts();
  }

 private:
  void redeem();

  std::vector<apsp::Edge>& edges_;
  size_t edges_with_codes_ = 0;
  TextCodes codes_;
  TextList waiting_;
};

}  // namespace rankwise::io
