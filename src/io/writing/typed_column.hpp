// Some rows of a column of a table that keeps its types.
#pragma once

#include <memory>
#include "kernels/primitives/columns.hpp"
#include "src/core/base/column.hpp"
#include "src/io/text/text_list.hpp"

namespace rankwise::io {

struct TypedColumn {
  std::string name;
  KeyFormat format;
  std::vector<std::byte> elements = {};
  /// One for each row, in a column of text. The elements then only tell which are missing.
  std::optional<TextList> texts = {};
  /// If there is one, `texts` is empty, and the elements are int64 positions in this.
  std::shared_ptr<const TextList> dictionary = {};

  template <class T>
  static TypedColumn of(std::string name, const std::vector<T>& numbers) {
    const std::span bytes = std::as_bytes(std::span(numbers));
    return {std::move(name), KeyFormat::of(type_of<T>), {bytes.begin(), bytes.end()}};
  }

  static TypedColumn of(std::string name, TextList texts) {
    return {std::move(name), KeyFormat::of(type_of<uint8_t>, 1), std::vector<std::byte>(texts.size()),
            std::move(texts)};
  }
  static TypedColumn of(std::string name, const std::vector<std::string>& texts) {
    return of(std::move(name), TextList(texts));
  }
  static TypedColumn of(const std::string& name, const Column& values) {
    return std::visit([&](const auto& cells) { return of(name, cells); }, values);
  }

  int64_t rows() const { return std::ssize(elements) / format.type.bytes; }
  /// Of a column of text.
  void set_missing(int64_t row) { elements[row] = std::byte{1}; }
};

}  // namespace rankwise::io
