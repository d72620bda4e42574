#include "src/io/inventory.hpp"

#include <fmt/format.h>

#include <numeric>

#include "comm/partition.hpp"
#include "src/io/hdf5_array.hpp"
#include "src/io/missing_cells.hpp"
#include "src/io/open_array.hpp"

namespace rankwise::io {
namespace {

std::string shape_text(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, " x "));
}

Item column_item(const Table& table, int64_t column, int64_t blank) {
  const ColumnProfile& profile = table.profile(column);
  Item item{table.name(column), "text", std::to_string(table.rows()), blank};
  if (!is_text(profile)) {
    item.type = profile.all_integers ? "int64" : "float64";
    item.missing = table.rows() - profile.numbers - profile.words.count;
  }
  if (profile.leading_zeros) item.notes.emplace_back("has leading zeros");
  if (profile.words && profile.numbers > 0) {
    item.notes.push_back(fmt::format("{} among numbers, first {} on line {}",
                                     counted(profile.words.count, "word"), excerpt(profile.words.text),
                                     profile.words.line));
  }
  return item;
}

std::vector<Item> table_items(const Source& source, const ReadOptions& options, const Console& console) {
  const TextFile file = TextFile::load(source.path);
  const Table table = open_table(file, source, options, console);
  std::vector<int64_t> blank(table.columns());
  table.for_each_row([&](int64_t /*line*/, auto cells) {
    for (int64_t column = 0; column < table.columns(); ++column) {
      if (table.read(cells[column]).is_missing_text()) ++blank[column];
    }
  });
  std::vector<Item> items;
  for (const int64_t column : chosen_columns(table, options))
    items.push_back(column_item(table, column, blank[column]));
  return items;
}

Item array_item(const Array::Description& array) {
  Item item{array.name, array.packing ? "float64" : array.type.name(), shape_text(array.shape), {}};
  std::vector<std::string> axes;
  for (const Axis& axis : array.axes) axes.push_back(axis.name);
  if (!axes.empty() && std::ranges::count(axes, "") == 0)
    item.notes.push_back(fmt::format("axes {}", fmt::join(axes, " x ")));
  if (array.row_axis != 0) item.notes.push_back(fmt::format("rows along {}", axes[array.row_axis]));
  if (!array.units.empty()) item.notes.push_back("units " + array.units);
  if (array.packing) item.notes.push_back("packed as " + array.type.name());
  if (!array.grain.empty()) item.notes.push_back("filtered chunks of " + shape_text(array.grain));
  return item;
}

int64_t count_missing(World& world, Array& array, int threads) {
  Box own = whole(array.description().shape);
  if (!own.empty()) own.front() = Partition(own.front().size(), world.size()).share(world.rank());
  const std::vector<int64_t> counts =
      world.all_gather(own.empty() && !world.is_root() ? 0 : find_missing(array, own, threads).count);
  return std::accumulate(counts.begin(), counts.end(), int64_t{0});
}

}  // namespace

std::vector<Item> take_inventory(World& world, const Source& source, const ReadOptions& options,
                                 const Console& console, int threads, bool counts_missing) {
  if (!holds_arrays(source)) return table_items(source, options, console);
  std::vector<Item> items;
  const auto add = [&](const ArrayPointer& array) {
    items.push_back(array_item(array->description()));
    if (counts_missing) items.back().missing = count_missing(world, *array, threads);
  };
  if (holds_one_array(source)) {
    add(open_array(source, options, console));
    return items;
  }
  hdf5::reading(source.path, [&] {
    for (hdf5::Dataset& dataset : hdf5::open_datasets(source, options.ignore, true)) {
      if (dataset.element_type()) {
        add(hdf5_array(std::move(dataset), options));
      } else {
        items.push_back(
            {dataset.name, dataset.holds_text() ? "text" : "other", shape_text(dataset.shape), {}});
      }
    }
  });
  return items;
}

}  // namespace rankwise::io
