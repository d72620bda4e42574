// What is known of training data, by which the columns of queries are matched with it.
#pragma once

#include "src/io/tables/features.hpp"

namespace rankwise::io {

struct Schema {
  std::string label;  ///< For messages.
  int64_t width = 0;
  ColumnTexts texts = {};
  /// Where the values and the labels stand, if they are in one table or among the datasets of one file.
  std::optional<TableOrigin> values = {};
  std::optional<TableOrigin> labels = {};
  std::string dataset = {};  ///< If one holds all the values.
  bool labels_are_text = false;
  /// As the options gave them.
  std::vector<std::string> missing = {};
  std::optional<char> decimal = {};
  /// If there is one: whether a column of the queries stands for one of the data whose name they lack.
  std::function<bool(const std::string&, const std::string&)> are_synonyms = {};

  bool has_names() const { return values && !values->names.empty(); }
  /// Empty if it has none.
  std::string label_name() const { return labels && !labels->names.empty() ? labels->names.front() : ""; }

  /// Its position, if it has no other.
  std::string name(int64_t column) const {
    if (has_names() && !values->names[column].empty()) return values->names[column];
    return std::to_string(values ? values->positions[column] : column);
  }
};

}  // namespace rankwise::io
