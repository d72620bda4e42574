// Notices inputs that are not the same for all ranks, or for the whole run.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "comm/world.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

class InputWatch {
 public:
  /// Collective. Before its files are read. Refuses files that a rank sees otherwise than the root.
  void add(World& world, const Source& source);
  /// Refuses if any has been written to, replaced or removed since.
  void require_unchanged() const;

 private:
  struct Stamp {
    int64_t bytes = 0;
    int64_t seconds = 0;
    int64_t nanoseconds = 0;
    uint64_t inode = 0;

    static Stamp of(const std::string& path);
    bool operator==(const Stamp&) const = default;
  };

  std::map<std::string, Stamp> stamps_;
};

}  // namespace rankwise::io
