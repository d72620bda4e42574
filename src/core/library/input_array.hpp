// A caller's view or source as an `Array`.
#pragma once

#include "rankwise/source.hpp"
#include "src/core/base/session.hpp"
#include "src/core/patch_array.hpp"

namespace rankwise {

/// The same, but what they throw is handled as any callback's exception is.
Names guarded(Session& session, Names names);

struct InputArray {
  /// Of all ranks' rows.
  ArrayPointer array;
  /// This rank's part of a result that has a row for each of these.
  Range own_rows;
  /// Where results go.
  Location location = Location::host;

  /// Collective. Refuses a view that makes no sense, and inputs that do not go together over the ranks.
  static InputArray of_rows(Session& session, const Input& input, const std::string& label);
  /// Collective. The same for an input that every rank has whole.
  static InputArray whole_on_each_rank(Session& session, const Input& input, const std::string& label);
  /// Collective. [row][column], where a view of one axis is one column. Refuses any other shape.
  static InputArray of_points(Session& session, const Input& input, const std::string& label);

  const Array::Description& description() const { return array->description(); }
  int64_t rows() const { return description().shape[description().row_axis]; }
  /// All axes but that of the rows.
  Box columns() const { return without_axis(whole(description().shape), description().row_axis); }
  Box box_of(Range some_rows) const { return with_axis(columns(), description().row_axis, some_rows); }
  double cells() const { return static_cast<double>(volume(description().shape)); }

  /// Stored numbers that differ may unpack to the same value, which matters for order and positions.
  void unpack();
  void require_rows() const;
  /// Refuses unless this has one value for each row of `other`.
  void require_one_for_each_row_of(const InputArray& other) const;

  /// The same, but it may also have the axes of `values`, where a size of 1 stands for all.
  void require_to_go_with(const InputArray& values) const;

  /// Collective. Brings `boxes` here from the ranks that have or read them. No others are to be read
  /// afterwards. Those of a source may take `room` bytes of the device's memory.
  void gather(Session& session, const std::vector<Box>& boxes, int64_t room = 0);
};

}  // namespace rankwise
