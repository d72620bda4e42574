// Users' text on its way to a terminal.
#pragma once

#include <string>
#include <string_view>

namespace rankwise::io {

/// With what a terminal would obey, and bytes that are not UTF-8, written as in "\x0a" or "\u202e". Those in
/// `kept` stay.
std::string with_visible_controls(std::string_view text, std::string_view kept = {});

}  // namespace rankwise::io
