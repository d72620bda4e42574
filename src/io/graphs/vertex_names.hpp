// Vertices as files and users write them.
#pragma once

#include "src/core/base/logger.hpp"
#include "src/io/graphs/vertices.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

/// Ids if all labels are plain integers, and names otherwise. Refuses one that comes twice in `origin`.
Vertices labelled_vertices(std::vector<std::string> labels, const std::string& origin);

/// The position of a name or an id.
std::optional<int64_t> find_vertex(const Vertices& vertices, std::string_view name);
/// Refuses a name that is no vertex, saying that it came from `origin`.
int64_t require_vertex(const Vertices& vertices, std::string_view name, std::string_view origin);

/// The positions, in the order given, of a comma list of vertices and ranges of ids, or of those in a SOURCE.
/// `option` is for messages.
std::vector<int64_t> select_vertices(const Vertices& vertices, const std::string& list,
                                     const ReadOptions& options, const Logger& logger,
                                     const std::string& option);
/// Whether `select_vertices` would read `list` as a SOURCE.
bool names_a_file(const Vertices& vertices, const std::string& list);

/// The positions of from and to in each row of a table, or of an array of two columns.
std::vector<std::pair<int64_t, int64_t>> select_trips(const Vertices& vertices, const Source& source,
                                                      const ReadOptions& options, const Logger& logger);

}  // namespace rankwise::io
