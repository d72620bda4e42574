#include "src/io/writing/results.hpp"

#include <fmt/ranges.h>

#include "src/io/writing/csv.hpp"

namespace rankwise::io {
namespace {

constexpr size_t bytes_per_print = size_t{1} << 20;
constexpr int64_t cells_per_page = 1 << 16;

template <class Storage>
std::string cell_of(Storage bits, const KeyFormat& format) {
  if (format.is_missing(format.key(bits))) return "";
  if (format.type.kind == ElementType::Kind::unsigned_integer) return csv_cell(uint64_t{bits});
  if (format.type.is_integer()) return csv_cell(int64_t{static_cast<std::make_signed_t<Storage>>(bits)});
  return sizeof(Storage) == 8 ? csv_cell(format.number(bits))
                              : csv_cell(static_cast<float>(format.number(bits)));
}

/// As far as `input` has been cut from its file, and under the names of a result. None if it has the axis
/// `spent`.
std::optional<AuxiliaryCoordinate> carried(AuxiliaryCoordinate auxiliary, const Array::Description& input,
                                           int64_t spent,
                                           const std::vector<std::pair<std::string, int64_t>>& dimensions) {
  Box part;
  for (std::string& name : auxiliary.axes) {
    const int64_t axis = std::ranges::find(input.axes, name, &Axis::name) - input.axes.begin();
    if (axis == spent || axis == std::ssize(input.axes)) return std::nullopt;
    part.push_back(Range{0, input.shape[axis]}.shifted(input.axes[axis].first));
    name = dimensions[axis].first;
  }
  auxiliary.read = [read = auxiliary.read, all = whole(auxiliary.shape), part] {
    return std::visit(
        [&]<class T>(const std::vector<T>& values) -> Column {
          if (volume(part) == volume(all)) return values;
          std::vector<T> some;
          for (int64_t offset = 0; offset < volume(part); ++offset) {
            Box cell;
            for (const int64_t index : cell_at(part, offset)) cell.push_back({index, index + 1});
            some.push_back(values[offset_in(all, cell)]);
          }
          return some;
        },
        read());
  };
  auxiliary.shape = shape_of(part);
  return auxiliary;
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

void Results::close(const std::function<void()>& print_table) {
  const auto phase = world_.timings().during(Phase::write);
  if (writer_) return writer_->close();
  if (world_.is_root()) {
    print_table();
    output_.append(std::exchange(text_, {}));
  }
  for (PageName asked; (asked = world_.all_gather(PageName{}).front()).dataset >= 0;) gather(asked);
}

Results::Page Results::gather(PageName name) {
  const LargeDataset& large = layout_.large[name.dataset];
  const Shape shape = large.shape();
  const int64_t element_bytes = large.type.bytes;
  const Range cells =
      Range{0, cells_per_page}.shifted(name.number * cells_per_page).within({0, volume(shape)});
  // Each cell has one owner, and is zero on the other ranks.
  std::string own;
  for (const Box& box : boxes_of(cells, shape)) {
    for (const Part& part : parts_) {
      if (std::cmp_not_equal(part.dataset, name.dataset) || volume(overlap(box, part.box)) == 0) continue;
      own.resize(cells.size() * element_bytes);
      copy_overlap(reinterpret_cast<std::byte*>(own.data()) +
                       (offset_in(whole(shape), box) - cells.begin) * element_bytes,
                   box, reinterpret_cast<const std::byte*>(part.bytes.data()), part.box, element_bytes);
    }
  }
  Page page{std::vector<std::byte>(cells.size() * element_bytes), cells.size()};
  const std::vector<size_t> sizes = world_.all_gather(own.size());
  for (int rank = 0; rank < world_.size(); ++rank) {
    if (sizes[rank] == 0) continue;
    const std::string theirs = world_.send_to_root(rank == world_.rank() ? own : "", rank);
    for (size_t at = 0; at < theirs.size(); ++at) page.cells[at] |= static_cast<std::byte>(theirs[at]);
  }
  return page;
}

std::string Results::csv_cell(size_t dataset, int64_t offset) {
  const PageName name{static_cast<int64_t>(dataset), offset / cells_per_page};
  auto page = pages_.find(name);
  if (page == pages_.end()) page = pages_.emplace(name, gather(world_.all_gather(name).front())).first;
  const LargeDataset& large = layout_.large[dataset];
  std::string cell = number_cell(page->second.cells.data(), offset % cells_per_page,
                                 KeyFormat::of(large.type, large.fill_value));
  if (--page->second.reads_left == 0) pages_.erase(page);
  return cell;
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
  if (text_.size() >= bytes_per_print) output_.append(std::exchange(text_, {}));
}

std::vector<std::pair<std::string, int64_t>> carry_axes(const Array::Description& input, FileLayout& layout,
                                                        std::vector<std::string> taken, int64_t spent) {
  const auto take = [&](std::string name) {
    std::ranges::replace(name, '/', '_');
    while (std::ranges::count(taken, name) > 0) name += '_';
    return taken.emplace_back(std::move(name));
  };
  int64_t axes_in_space = 0;
  std::vector<std::pair<std::string, int64_t>> dimensions;
  for (size_t index = 0; index < input.axes.size(); ++index) {
    const Axis& axis = input.axes[index];
    const std::string name =
        take(axis.name.empty() || axis.name == "." ? fmt::format("axis_{}", index) : axis.name);
    if (std::cmp_not_equal(index, spent) && !axis.is_time) ++axes_in_space;
    dimensions.emplace_back(name, input.shape[index]);
    if (axis.coordinate && std::cmp_not_equal(index, spent))
      layout.small.push_back({name, name, axis.coordinate->values, axis.coordinate->attributes});
  }
  for (const AuxiliaryCoordinate& auxiliary : input.auxiliaries) {
    if (auto own = carried(auxiliary, input, spent, dimensions))
      layout.auxiliaries.emplace_back(std::move(*own)).name = take(auxiliary.name);
  }
  if (input.grid_mapping && axes_in_space >= 2)
    layout.grid_mapping.emplace(*input.grid_mapping).name = take(input.grid_mapping->name);
  return dimensions;
}

}  // namespace rankwise::io
