// A tree as text for people, for Graphviz and for programs.
#pragma once

#include "src/io/models/model.hpp"

namespace rankwise::io {

/// Takes the text piece by piece.
using TextSink = std::function<void(std::string_view)>;

/// The number of nodes that lie no deeper than `max_depth`.
int64_t nodes_down_to(const Tree& tree, std::optional<int64_t> max_depth);

/// Only the first `shown` nodes appear, which must be whole levels.
void write_rules(const Model& model, int64_t shown, const TextSink& sink);
void write_dot(const Model& model, int64_t shown, const TextSink& sink);
void write_json(const Model& model, int64_t shown, const TextSink& sink);

}  // namespace rankwise::io
