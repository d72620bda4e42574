#include "src/io/graphs/edge_attributes.hpp"

#include <algorithm>

namespace rankwise::io {

EdgeAttributes::EdgeAttributes(const Source& source, const ReadOptions& options,
                               std::function<std::string(int64_t)> place)
    : Table(source, options, CellReader(options, ',')), place_(std::move(place)), cells_(3) {
  first_.cells = {"source", "target", "Type"};
  form_.has_header = form_.header_is_certain = true;
  options.use->has_read_text = true;
}

void EdgeAttributes::add_edge(int64_t line, std::string source, std::string target, bool is_undirected) {
  lines_.push_back(line);
  cells_[0].push_back(std::move(source));
  cells_[1].push_back(std::move(target));
  cells_[2].emplace_back(is_undirected ? "Undirected" : "Directed");
}

void EdgeAttributes::set(const std::string& name, std::string value) {
  constexpr size_t most_attributes = 1000;
  const auto [known, is_new] = column_of_attribute_.emplace(name, cells_.size());
  if (is_new) {
    if (cells_.size() > most_attributes)
      throw error_at(lines_.back(), "edges have more than {} attributes, the limit", most_attributes);
    first_.cells.push_back(name);
    cells_.emplace_back();
  }
  std::vector<std::string>& column = cells_[known->second];
  column.resize(lines_.size());
  column.back() = std::move(value);
}

void EdgeAttributes::finish(const ReadOptions& options, const Logger& logger) {
  part_starts_.push_back(std::ssize(lines_));
  for (std::vector<std::string>& column : cells_) column.resize(lines_.size());
  if (const auto weight = column_of_attribute_.find("weight"); weight != column_of_attribute_.end()) {
    std::vector<std::string>& weights = cells_[weight->second];
    if (const int64_t bare = std::ranges::count(weights, ""); bare > 0)
      logger.notice(fmt::format("{}: weight 1 for {} without one", path_, counted(bare, "edge")));
    std::ranges::replace(weights, std::string(), std::string("1"));
  }
  for (const std::vector<std::string>& column : cells_) {
    ColumnProfile& profile = profiles_.emplace_back();
    for (size_t row = 0; row < column.size(); ++row) profile.add(read(column[row]), lines_[row], column[row]);
  }
  apply_types(options);
}

void EdgeAttributes::visit_rows(int64_t /*part*/, const std::vector<int64_t>& columns,
                                const RowVisitor& visit) const {
  std::vector<std::string_view> cells(cells_.size());
  for (size_t row = 0; row < lines_.size(); ++row) {
    for (const int64_t column : columns) cells[column] = cells_[column][row];
    visit(lines_[row], cells);
  }
}

}  // namespace rankwise::io
