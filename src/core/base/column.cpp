#include "src/core/base/column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rankwise {

bool are_same(const Column& a, const Column& b) {
  const auto* const left = std::get_if<std::vector<double>>(&a);
  const auto* const right = std::get_if<std::vector<double>>(&b);
  if (left == nullptr || right == nullptr) return a == b;
  return std::ranges::equal(*left, *right,
                            [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

std::string text_at(const Column& column, int64_t index) {
  return std::visit([&](const auto& values) { return fmt::to_string(values[index]); }, column);
}

}  // namespace rankwise
