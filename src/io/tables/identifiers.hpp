// Columns that only tell rows apart, and so are no coordinates, features or weights.
#pragma once

#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// "Unnamed: 3", "index", "id" or "shop_id", in any case.
bool is_identifier_name(const std::string& name);

/// Collective. One without a name under a header, or one of such a name whose values all differ.
bool is_identifier(const Table& table, int64_t column);

/// Collective. Unless the table has a selection. Those in `wanted` stay, as do those that `--numbers` names.
std::vector<int64_t> without_identifiers(const Table& table, std::vector<int64_t> columns,
                                         const std::vector<int64_t>& wanted, const Logger& logger);

}  // namespace rankwise::io
