#include "src/cli/columns_output.hpp"

namespace rankwise::cli {

void ColumnsOutput::open(const std::vector<Dataset>& datasets) {
  const bool are_keys = !input_.keys.empty() && open_.empty();
  open_ = datasets;
  if (are_keys) return keys_.set_groups(datasets.front().shape.front());
  keys_.gather_texts(invocation_.world());
  io::FileLayout layout = layout_of(datasets);
  if (!input_.keys.empty()) keys_.add_to(layout);
  keys_.write(results_.emplace(invocation_.world(), output(), std::move(layout)));
}

void ColumnsOutput::write(const std::string& dataset, Indices start, Indices count, const void* values) {
  const size_t index = std::ranges::find(open_, dataset, &Dataset::name) - open_.begin();
  const Box box = box_at(start, count);
  const auto* const bytes = static_cast<const std::byte*>(values);
  return results_ ? results_->write(index, box, bytes) : keys_.take(index, box.front(), bytes);
}

}  // namespace rankwise::cli
