// Trees with all that predictions need, and their file. docs/tree.md describes the layout.
#pragma once

#include "rankwise/tree.hpp"
#include "src/io/sources/schema.hpp"
#include "src/io/writing/output.hpp"

namespace rankwise::io {

inline constexpr int32_t model_format_version = 2;
/// What the root attribute `model` says.
inline constexpr const char* lone_tree_mark = "decision tree";
inline constexpr const char* forest_mark = "random forest";
/// In `/feature_texts`, for a feature that holds numbers.
inline constexpr int64_t not_text = -1;

struct Model {
  TreeModel trained;  ///< Its labels are positions in `classes`.
  Schema schema;
  Column classes;  ///< Empty in a regression.

  const TreeKind& kind() const { return trained.kind(); }
  const std::vector<Tree>& trees() const { return trained.trees(); }

  /// One of a forest's as a lone tree. Refuses a number that it does not have.
  Model with_only(int64_t tree) const;
  /// Such as "cart by gini, 7 nodes".
  std::string describe() const;
};

/// Collective. All ranks have the same model.
void write_model(World& world, const Output& output, const Model& model, int threads);

/// Refuses a file that is no model, is of a later version, or is damaged.
Model read_model(const Source& source, int threads);

/// What keeps the trees from being shown or matched with queries, or "".
std::string find_flaw(const Model& model, int threads);

}  // namespace rankwise::io
