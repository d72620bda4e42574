// An edge is needless if two lighter ones make a way that is as short.
#pragma once

#include "kernels/apsp/links.hpp"

namespace rankwise::apsp {

inline constexpr uint8_t needless_out = 1;
inline constexpr uint8_t needless_in = 2;

/// Sets the marks of `some` links, which are all those of their owners. Only edges between touched vertices
/// are tried, and both ends of an edge come to the same verdict.
void mark_needless_edges(Stream& stream, const LinkLists& graph, const uint8_t* are_touched, Range some,
                         uint8_t* marks);

}  // namespace rankwise::apsp
