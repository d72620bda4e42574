// Input that is read as the job goes, and so need not fit in memory.
//
//   struct Ramp : rankwise::Source {
//     Layout layout() const override { return {rankwise::type_of<int64_t>, {1'000'000'000}}; }
//     void read(rankwise::Indices start, rankwise::Indices count, void* to) override {
//       std::iota(static_cast<int64_t*>(to), static_cast<int64_t*>(to) + count[0], start[0]);
//     }
//   };
#pragma once

#include <functional>
#include <span>
#include <string>
#include <variant>

#include "rankwise/view.hpp"

namespace rankwise {

/// One for each axis.
using Indices = std::span<const int64_t>;

/// What messages call the parts of an input. Each may be left empty.
struct Names {
  std::string input = {};
  /// Columns are counted in C order over all axes but that of the rows. A graph's are its vertices.
  std::function<std::string(int64_t column)> column = {};
  std::function<int64_t(int64_t row)> row = {};
  /// Of a key, as it is stored. A group is named only if all its keys are.
  std::function<std::string(const void* element)> value = {};
};

/// The rows of all ranks, of which any rank can read any part. The job decides which rank reads what.
class Source {
 public:
  struct Layout {
    ElementType type;
    std::vector<int64_t> shape;
    /// Of the pieces that are stored, and so are best read, as a whole. Empty if there are none.
    std::vector<int64_t> chunk_shape = {};
    std::optional<int64_t> missing = {};  ///< As in a `View`.
    std::optional<Packing> packing = {};
    /// The axis that counts the rows. For neighbours, trees and paths it is 0.
    int64_t row_axis = 0;
    int64_t first_row = 0;  ///< The number that row 0 has among indices and neighbours.
    Names names = {};
    /// The rows, from the first up to the second, that this rank reads more cheaply than others do. The
    /// ranks' follow one another. Jobs then have each read its own, and pass them on.
    std::optional<std::pair<int64_t, int64_t>> own_rows = {};
  };

  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual Layout layout() const = 0;
  /// Fills `to`, in host memory and C order, with `count` elements along each axis from `start`. It runs on
  /// the calling thread. If it throws, this rank gets that exception, and the others an `InputError`.
  virtual void read(Indices start, Indices count, void* to) = 0;
};

/// Rows are numbered in rank order. Where a result has a row for each row of a source, the ranks get
/// their `own_rows`, or else consecutive shares of nearly equal size.
using Input = std::variant<View, std::reference_wrapper<Source>>;

}  // namespace rankwise
