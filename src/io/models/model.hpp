// A tree with all that predictions need, and its file. docs/tree.md describes the layout.
#pragma once

#include "src/io/sources/schema.hpp"
#include "src/io/writing/output.hpp"
#include "src/tree/tree.hpp"

namespace rankwise::tree {

inline constexpr std::array algorithm_names{"cart", "id3"};
inline constexpr std::array criterion_names{"gini", "entropy", "gain-ratio"};

struct Model : TrainedTree {
  io::Schema schema;
  Column classes;

  const char* algorithm_name() const { return algorithm_names[static_cast<size_t>(algorithm)]; }
  const char* criterion_name() const { return criterion_names[static_cast<size_t>(criterion)]; }
};

/// Collective. Only the root's model counts, but all must have its numbers of nodes and classes.
void write_model(World& world, const io::Output& output, const Model& model);

/// Refuses a file that is no model, is of a later version, or is damaged.
Model read_model(const io::Source& source);

/// What makes the model unusable, or "". Its lists must have the right lengths.
std::string find_flaw(const Model& model);

}  // namespace rankwise::tree
