#include "src/cli/key_output.hpp"

#include <fmt/ranges.h>

#include "src/io/writing/csv.hpp"

namespace rankwise::cli {

Keys::Keys(const std::vector<io::KeyArray>& parts) : parts_(parts) {
  for (const io::KeyArray& part : parts) {
    std::string name = "key_" + part.array->description().name;
    std::ranges::replace(name, '/', '_');
    while (std::ranges::count(columns_, name, &Column::dataset) > 0) name += '_';
    columns_.push_back({name, {}, {}});
  }
}

void Keys::take(size_t part, Range groups, const std::byte* values) {
  if (part == 0) own_.push_back(groups);
  std::vector<std::byte>& own = columns_[part].own;
  own.insert(own.end(), values, values + groups.size() * parts_[part].array->description().type.bytes);
}

void Keys::gather_texts(World& world) {
  const std::vector<Range> ranges = world.all_gather_joined(own_);
  for (size_t part = 0; part < parts_.size(); ++part) {
    Column& column = columns_[part];
    if (!parts_[part].texts) continue;
    const std::vector<std::byte> codes = world.all_gather_joined(column.own);
    if (!world.is_root()) continue;
    column.texts.resize(total_);
    StorageTypes::visit(
        parts_[part].array->description().key_format().storage_type(), [&]<class Storage>(Storage) {
          const auto* code = reinterpret_cast<const Storage*>(codes.data());
          for (const Range groups : ranges) {
            for (std::string& text : std::span(column.texts).subspan(groups.begin, groups.size()))
              text = (*parts_[part].texts)[*code++];
          }
        });
  }
}

std::vector<std::string> Keys::taken_names() const {
  std::vector<std::string> names{dimension};
  for (const Column& column : columns_) names.push_back(column.dataset);
  return names;
}

void Keys::add_to(io::FileLayout& layout) {
  std::vector<std::string> coordinates;
  for (const Column& column : columns_) {
    if (column.dataset.find(' ') == std::string::npos) coordinates.push_back(column.dataset);
  }
  for (io::LargeDataset& large : layout.large)
    large.attributes["coordinates"] = fmt::format("{}", fmt::join(coordinates, " "));
  for (size_t part = 0; part < parts_.size(); ++part) {
    Column& column = columns_[part];
    const Array::Description& key = parts_[part].array->description();
    column.index = layout.large.size();
    if (parts_[part].texts) {
      layout.small.push_back({column.dataset, dimension, column.texts});
    } else {
      layout.large.push_back({column.dataset, {{dimension, total_}}, key.type, key.meaning()});
    }
  }
}

void Keys::write(io::Results& results) const {
  for (size_t part = 0; part < parts_.size(); ++part) {
    if (parts_[part].texts) continue;
    const std::byte* next = columns_[part].own.data();
    for (const Range groups : own_) {
      results.write(columns_[part].index, {groups}, next);
      next += groups.size() * parts_[part].array->description().type.bytes;
    }
  }
}

std::vector<std::string> Keys::csv_header() const {
  std::vector<std::string> cells;
  for (const io::KeyArray& part : parts_) cells.push_back(io::csv_cell(part.array->description().name));
  return cells;
}

std::vector<std::string> Keys::csv_cells(io::Results& results, int64_t group) const {
  std::vector<std::string> cells;
  for (size_t part = 0; part < parts_.size(); ++part)
    cells.push_back(parts_[part].texts ? io::csv_cell(columns_[part].texts[group])
                                       : results.csv_cell(columns_[part].index, group));
  return cells;
}

}  // namespace rankwise::cli
