// This rank's part of an array and its keys, in batches that fit the device.
#pragma once

#include "src/core/device_stager.hpp"
#include "src/group/groups.hpp"

namespace rankwise::group {

class ArrayShard {
 public:
  /// `keys` has one for each row of `along`, which describes `values`. All must outlive this.
  ArrayShard(const JobContext& context, Array& values, const AxisLayout& along, Array& keys,
             const TableKind& kind);
  ArrayShard(const ArrayShard&) = delete;
  ArrayShard& operator=(const ArrayShard&) = delete;

  /// It refers to this.
  Shard shard();

 private:
  Batch load(int64_t index);

  Array& values_;
  const AxisLayout& along_;
  Array& keys_;
  Box own_;
  std::vector<Box> batches_;
  DeviceStager stager_;
  DeviceWindow value_window_{stager_, values_};
  DeviceWindow key_window_{stager_, keys_};
};

}  // namespace rankwise::group
