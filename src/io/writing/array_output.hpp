// Arrays on their way into one HDF5 file, of which each rank copies a share.
#pragma once

#include "src/core/base/array.hpp"
#include "src/io/writing/output.hpp"

namespace rankwise::io {

struct ArrayOutput {
  FileLayout layout;
  std::vector<ArrayPointer> arrays;  ///< One for each large dataset of the layout.

  /// As it is stored, with the attributes that say what it means.
  void add(const std::string& name, const std::vector<std::string>& dimensions, ArrayPointer array);
  /// Of the large datasets.
  double bytes() const;
  /// Collective.
  void write(World& world, const Output& output, int threads) const;
};

}  // namespace rankwise::io
