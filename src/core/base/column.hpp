// A column of values in host memory.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace rankwise {

using Column = std::variant<std::vector<int64_t>, std::vector<double>, std::vector<std::string>>;

/// Of a dataset. Empty ones are not written.
using Attributes = std::map<std::string, std::string>;

inline int64_t length(const Column& column) {
  return std::visit([](const auto& values) { return std::ssize(values); }, column);
}

/// NaN is the same as NaN.
bool are_same(const Column& a, const Column& b);

/// A number is written as shortly as reads back.
std::string text_at(const Column& column, int64_t index);

}  // namespace rankwise
