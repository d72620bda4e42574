// A model as text for people, for Graphviz and for programs.
#pragma once

#include "src/io/models/model.hpp"

namespace rankwise::io {

/// Takes the text piece by piece.
using TextSink = std::function<void(std::string_view)>;

/// All but the last are of a model with one tree.
enum class TreeFormat { text, dot, json, importances };

/// The number of nodes that lie no deeper than `max_depth`.
int64_t nodes_down_to(const Tree& tree, std::optional<int64_t> max_depth);

/// Nodes at `max_depth` appear as leaves. Refuses a model or a depth that does not go with the format.
void show_model(const Model& model, TreeFormat format, std::optional<int64_t> max_depth,
                const TextSink& sink);

}  // namespace rankwise::io
