#include "src/cli/key_output.hpp"

#include <fmt/ranges.h>

#include "src/io/writing/csv.hpp"

namespace rankwise::cli {

Keys::Keys(const Context& context, const std::vector<io::KeyArray>& parts)
    : context_(context), parts_(parts) {
  std::vector<Array*> arrays;
  for (const io::KeyArray& part : parts) {
    arrays.push_back(part.array.get());
    std::string name = "key_" + part.array->description().name;
    std::ranges::replace(name, '/', '_');
    while (std::ranges::count(columns_, name, &Column::dataset) > 0) name += '_';
    columns_.push_back({name, {}, {}});
  }
  if (parts.size() > 1) composite_ = std::make_unique<group::Composite>(context, arrays);
}

void Keys::set_groups(const std::vector<uint64_t>& own_keys, Range own, int64_t total,
                      int64_t rows_without_key) {
  own_ = own;
  total_ = total;
  if (rows_without_key > 0)
    context_.logger.notice(fmt::format("dropped {} without a key", counted(rows_without_key, "row")));

  std::vector<std::vector<uint64_t>> decoded(composite_ ? parts_.size() : 0);
  for (size_t group = 0; composite_ && group < own_keys.size(); ++group) {
    const std::vector<uint64_t> keys = composite_->decode(own_keys[group]);
    for (size_t part = 0; part < keys.size(); ++part) decoded[part].push_back(keys[part]);
  }
  for (size_t part = 0; part < parts_.size(); ++part) {
    const KeyFormat format = parts_[part].array->description().key_format();
    StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
      std::vector<Storage> elements(own_keys.size());
      std::ranges::transform(composite_ ? decoded[part] : own_keys, elements.begin(), [&](uint64_t key) {
        return format.bits<Storage>(static_cast<KeyOf<Storage>>(key));
      });
      const auto bytes = std::as_bytes(std::span(elements));
      columns_[part].own.assign(bytes.begin(), bytes.end());
      if (!parts_[part].texts) return;
      for (const Storage code : context_.world.all_gather_joined(elements)) {
        if (context_.world.is_root()) columns_[part].texts.push_back((*parts_[part].texts)[code]);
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
    if (!parts_[part].texts) results.write(columns_[part].index, {own_}, columns_[part].own.data());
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

std::string Keys::describe(int64_t group) const {
  std::vector<std::string> cells;
  for (size_t part = 0; part < parts_.size(); ++part) {
    const Array::Description& key = parts_[part].array->description();
    const std::string number =
        io::number_cell(columns_[part].own.data(), group - own_.begin, key.key_format());
    cells.push_back(key.name + " = " +
                    (parts_[part].texts ? (*parts_[part].texts)[std::stoll(number)] : number));
  }
  return fmt::format("{}", fmt::join(cells, ", "));
}

}  // namespace rankwise::cli
