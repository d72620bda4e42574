// A tree with all that predictions need, and its file. docs/tree.md describes the layout.
#pragma once

#include "rankwise/tree.hpp"
#include "src/io/sources/schema.hpp"
#include "src/io/writing/output.hpp"

namespace rankwise::io {

struct Model {
  TreeModel trained;  ///< Its labels are positions in `classes`.
  Schema schema;
  Column classes;

  const Tree& tree() const { return trained.tree(); }
};

/// Collective. Only the root's model counts, but all must have its numbers of nodes and classes.
void write_model(World& world, const Output& output, const Model& model);

/// Refuses a file that is no model, is of a later version, or is damaged.
Model read_model(const Source& source);

/// What keeps the tree from being shown or matched with queries, or "".
std::string find_flaw(const Model& model);

}  // namespace rankwise::io
