// A tree as text for people, for Graphviz and for programs.
#pragma once

#include "src/io/models/model.hpp"

namespace rankwise::cli {

/// Takes the text piece by piece.
using TextSink = std::function<void(std::string_view)>;

/// Only the first `shown` nodes appear, which must be whole levels.
void write_rules(const io::Model& model, int64_t shown, const TextSink& sink);
void write_dot(const io::Model& model, int64_t shown, const TextSink& sink);
void write_json(const io::Model& model, int64_t shown, const TextSink& sink);

}  // namespace rankwise::cli
