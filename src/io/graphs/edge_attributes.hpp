// Edges that each carry their own named attributes, as a table with a column for each name.
#pragma once

#include <map>

#include "src/io/tables/table.hpp"

namespace rankwise::io {

class EdgeAttributes final : public Table {
 public:
  /// `place` names an edge by the number that `add_edge` is given.
  EdgeAttributes(const Source& source, const ReadOptions& options, std::function<std::string(int64_t)> place);

  void add_edge(int64_t line, std::string source, std::string target, bool is_undirected = false);
  /// Of the last edge.
  void set(const std::string& name, std::string value);
  /// After the last edge. As in NetworkX, an edge without the attribute "weight" weighs 1.
  void finish(const ReadOptions& options, const Logger& logger);

  std::string place(int64_t line) const override { return place_(line); }
  void visit_rows(int64_t part, const std::vector<int64_t>& columns, const RowVisitor& visit) const override;

 private:
  std::function<std::string(int64_t)> place_;
  std::vector<int64_t> lines_;
  std::vector<std::vector<std::string>> cells_;  ///< By column.
  std::map<std::string, size_t> column_of_attribute_;
};

}  // namespace rankwise::io
