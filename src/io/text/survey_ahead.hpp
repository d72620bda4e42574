// The surveys of a pattern's files, each by one thread of one rank.
#pragma once

#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// Collective. Leaves the surveys of text `files` in `options.surveys` on every rank, so that opening them
/// reads only their first lines. It leaves errors to that, and does nothing for a few files that can be cut
/// into stretches.
void survey_ahead(const std::vector<Source>& files, const ReadOptions& options,
                  const Table::Conventions& conventions);

}  // namespace rankwise::io
