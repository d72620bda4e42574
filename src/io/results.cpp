#include "src/io/results.hpp"

#include <fmt/format.h>

#include "src/io/csv.hpp"

namespace rankwise::io {
namespace {

constexpr size_t bytes_per_print = size_t{1} << 20;

template <class Storage>
std::string cell_of(Storage bits, const KeyFormat& format) {
  if (format.is_missing(format.key(bits))) return "";
  if (format.type.kind == ElementType::Kind::unsigned_integer) return csv_cell(uint64_t{bits});
  if (format.type.is_integer()) return csv_cell(int64_t{static_cast<std::make_signed_t<Storage>>(bits)});
  return sizeof(Storage) == 8 ? csv_cell(format.number(bits))
                              : csv_cell(static_cast<float>(format.number(bits)));
}

}  // namespace

Results::Results(World& world, Output& output, FileLayout layout)
    : world_(world), output_(output), layout_(std::move(layout)) {
  if (output.is_hdf5()) writer_.emplace(output.open_hdf5(layout_));
}

void Results::write(size_t dataset, const Box& box, const std::byte* values) {
  const LargeDataset& large = layout_.large[dataset];
  if (writer_) return writer_->write(large.name, box, large.type, values);
  parts_.push_back(
      {dataset, box, std::string(reinterpret_cast<const char*>(values), volume(box) * large.type.bytes)});
}

bool Results::close() {
  if (writer_) {
    writer_->close();
    return false;
  }
  const std::vector<int64_t> parts = world_.all_gather(std::ssize(parts_));
  if (world_.is_root()) {
    for (const LargeDataset& large : layout_.large)
      gathered_.emplace_back(volume(large.shape()) * large.type.bytes);
  }
  for (int rank = 0; rank < world_.size(); ++rank) gather_from(rank, parts[rank]);
  return world_.is_root();
}

void Results::gather_from(int rank, int64_t parts) {
  const bool is_sender = rank == world_.rank();
  for (int64_t index = 0; index < parts; ++index) {
    Part part = is_sender ? std::move(parts_[index]) : Part{};
    part.dataset = world_.all_gather(part.dataset)[rank];
    part.box = world_.all_gather_joined(part.box);
    part.bytes = world_.send_to_root(std::move(part.bytes), rank);
    if (!world_.is_root()) continue;
    const LargeDataset& large = layout_.large[part.dataset];
    copy_overlap(gathered_[part.dataset].data(), whole(large.shape()),
                 reinterpret_cast<const std::byte*>(part.bytes.data()), part.box, large.type.bytes);
  }
}

std::string Results::csv_cell(size_t dataset, int64_t offset) const {
  const LargeDataset& large = layout_.large[dataset];
  return number_cell(gathered_[dataset].data(), offset, KeyFormat::of(large.type, large.fill_value));
}

std::string number_cell(const std::byte* elements, int64_t index, const KeyFormat& format) {
  std::string cell;
  StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
    cell = cell_of(reinterpret_cast<const Storage*>(elements)[index], format);
  });
  return cell;
}

void Results::print_line(const std::vector<std::string>& cells) {
  // An empty line would be skipped by those who read the table.
  const bool is_empty = cells.size() == 1 && cells.front().empty();
  text_ += is_empty ? "\"\"\n" : fmt::format("{}\n", fmt::join(cells, ","));
  if (text_.size() >= bytes_per_print) flush();
}

void Results::flush() { output_.append(std::exchange(text_, {})); }

std::vector<std::pair<std::string, int64_t>> carry_axes(const Array::Description& input, FileLayout& layout,
                                                        std::vector<std::string> taken) {
  std::vector<std::pair<std::string, int64_t>> dimensions;
  for (size_t index = 0; index < input.axes.size(); ++index) {
    const Axis& axis = input.axes[index];
    std::string name = axis.name.empty() || axis.name == "." ? fmt::format("axis_{}", index) : axis.name;
    std::ranges::replace(name, '/', '_');
    while (std::ranges::count(taken, name) > 0) name += '_';
    taken.push_back(name);
    dimensions.emplace_back(name, input.shape[index]);
    if (axis.coordinate)
      layout.small.push_back({name, name, axis.coordinate->values, axis.coordinate->attributes});
  }
  return dimensions;
}

}  // namespace rankwise::io
