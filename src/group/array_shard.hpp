// This rank's part of an array and its keys, in batches that fit the device.
#pragma once

#include "src/core/device_stager.hpp"
#include "src/group/groups.hpp"

namespace rankwise::group {

/// What is grouped. All of it must outlive its users.
struct GroupedArray {
  Array& values;
  const AxisLayout& along;  ///< Describes `values`.
  Array& keys;              ///< One for each row.
  Tracking tracking;
  Box slab = whole(along.other_axes());  ///< The columns, which are a run.

  TableKind kind() const { return {values.description().key_format(), volume(slab), tracking}; }
};

class ArrayShard {
 public:
  ArrayShard(const JobContext& context, const GroupedArray& input);
  ArrayShard(const ArrayShard&) = delete;
  ArrayShard& operator=(const ArrayShard&) = delete;

  /// It refers to this.
  Shard shard();

 private:
  Batch load(int64_t index);

  Array& values_;
  const AxisLayout& along_;
  Array& keys_;
  Box slab_;
  Box own_;
  std::vector<Box> batches_;
  DeviceStager stager_;
  DeviceWindow value_window_{stager_, values_};
  DeviceWindow key_window_{stager_, keys_};
};

}  // namespace rankwise::group
