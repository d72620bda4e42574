#include "src/io/column.hpp"

#include <fmt/format.h>

namespace rankwise::io {

std::string text_at(const Column& column, int64_t index) {
  return std::visit([&](const auto& values) { return fmt::to_string(values[index]); }, column);
}

}  // namespace rankwise::io
