// What grouping would cost on CPUs, from which a device is chosen.
#pragma once

#include "src/group/key_columns.hpp"

namespace rankwise::group {

/// Collective. Starts the session for this work.
JobContext start_for(Session& session, const KeyedInput& input, const GroupOptions& options);

}  // namespace rankwise::group
