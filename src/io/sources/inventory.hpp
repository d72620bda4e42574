// What the reader sees in a source.
#pragma once

#include "comm/world.hpp"
#include "src/core/base/logger.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

/// A dataset, or a column of a table.
struct Item {
  std::string name;
  std::string type;
  std::string shape;
  std::optional<int64_t> missing;  ///< None for a dataset that does not hold numbers.
  std::vector<std::string> notes = {};
};

/// Collective. The ranks share the counting of missing values in arrays.
std::vector<Item> take_inventory(World& world, const Source& source, const ReadOptions& options,
                                 const Logger& logger, bool counts_missing);

}  // namespace rankwise::io
