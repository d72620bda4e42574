#include "src/cli/key_output.hpp"

#include <fmt/ranges.h>

namespace rankwise::cli {

Keys::Keys(const std::vector<io::KeyArray>& parts, int threads)
    : parts_(parts), host_(make_cpu_stream(threads)) {
  for (const io::KeyArray& part : parts) {
    std::string name = "key_" + part.array->description().name;
    if (part.part) name[name.rfind('.')] = '_';
    std::ranges::replace(name, '/', '_');
    while (std::ranges::count(columns_, name, &Column::dataset) > 0) name += '_';
    columns_.push_back({name});
  }
}

void Keys::take(size_t part, Range groups, const std::byte* values) {
  const int64_t bytes = groups.size() * parts_[part].array->description().type.bytes;
  columns_[part].own.push_back({groups, host_->allocate(bytes)});
  host_->copy(columns_[part].own.back().elements.get(), values, bytes);
}

std::vector<std::string> Keys::taken_names() const {
  std::vector<std::string> names(parts_.empty() ? 0 : 1, dimension());
  for (const Column& column : columns_) names.push_back(column.dataset);
  return names;
}

Keys::Dimensions Keys::with_group_axis(Dimensions others) const {
  return parts_.empty() ? others : with_axis(std::move(others), 0, {dimension(), total_});
}

io::SmallDataset Keys::coordinate(World& world) const {
  std::vector<int64_t> parts;
  for (const auto& [groups, elements] : columns_.front().own)
    std::copy_n(reinterpret_cast<const int64_t*>(elements.get()), groups.size(), std::back_inserter(parts));
  parts = world.all_gather_joined(parts);
  std::ranges::sort(parts);
  const std::optional<io::TextDictionary>& texts = parts_.front().texts;
  return {dimension(), dimension(), texts ? rankwise::Column(texts->fetch(parts).strings()) : parts};
}

std::map<size_t, io::TextDictionary> Keys::add_to(io::FileLayout& layout, World& world) {
  if (is_one_calendar_key()) layout.small.push_back(coordinate(world));
  std::vector<std::string> coordinates;
  for (const Column& column : columns_) {
    if (column.dataset.find(' ') == std::string::npos) coordinates.push_back(column.dataset);
  }
  for (io::LargeDataset& large : layout.large) {
    if (std::ranges::count(large.dimensions, std::pair(dimension(), total_)) > 0)
      large.attributes["coordinates"] = fmt::format("{}", fmt::join(coordinates, " "));
  }
  std::map<size_t, io::TextDictionary> texts;
  for (size_t part = 0; part < parts_.size(); ++part) {
    Column& column = columns_[part];
    const Array::Description& key = parts_[part].array->description();
    column.index = layout.large.size();
    layout.large.push_back({column.dataset,
                            {{dimension(), total_}},
                            key.type,
                            parts_[part].texts ? Attributes() : key.meaning()});
    if (const auto& own = parts_[part].texts) texts.emplace(column.index, *own);
  }
  return texts;
}

void Keys::write(io::Results& results) {
  for (Column& column : columns_) {
    for (const auto& [groups, elements] : std::exchange(column.own, {}))
      results.write(column.index, {groups}, elements.get());
  }
}

void Keys::add_to(io::CsvTable& table, int64_t lines_per_group) const {
  for (size_t part = 0; part < parts_.size(); ++part)
    table.add(parts_[part].array->description().name,
              {.dataset = columns_[part].index, .repeats = lines_per_group});
}

}  // namespace rankwise::cli
