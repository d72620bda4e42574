// The graph of which paths are asked.
#pragma once

#include "src/core/base/edge_list.hpp"

namespace rankwise::apsp {

struct Vertices {
  int64_t count = 0;
  std::function<std::string(int64_t position)> given_name = {};

  int64_t size() const { return count; }
  /// For messages.
  std::string name(int64_t position) const {
    return given_name ? given_name(position) : std::to_string(position);
  }
};

struct Graph {
  std::string name;  ///< For messages.
  Vertices vertices;
  GraphWeights weights;
};

}  // namespace rankwise::apsp
