#include "src/io/sources/inventory.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "comm/partition.hpp"
#include "src/core/base/missing_cells.hpp"
#include "src/io/arrays/npy.hpp"
#include "src/io/datasets/dataset.hpp"
#include "src/io/sources/key_arrays.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/open_table.hpp"

namespace rankwise::io {
namespace {

std::string shape_text(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, " x "));
}

int64_t count_missing(World& world, Array& array, int threads) {
  Box own = whole(array.description().shape);
  if (!own.empty()) own.front() = Partition(own.front().size(), world.size()).share(world.rank());
  const std::vector<int64_t> counts =
      world.all_gather(own.empty() && !world.is_root() ? 0 : find_missing(array, own, threads).count);
  return std::accumulate(counts.begin(), counts.end(), int64_t{0});
}

Item column_item(const Table& table, int64_t column) {
  const ColumnProfile& profile = table.profile(column);
  Item item{table.name(column), "text", std::to_string(table.rows() + std::ssize(table.empty_rows())),
            profile.missing_texts};
  if (!profile.is_text()) {
    item.type = profile.booleans > 0 && profile.numbers == 0 ? "boolean" : table.type(column).name();
    item.missing = table.rows() - profile.values() - profile.words.count;
  }
  item.missing = item.missing.value_or(0) + std::ssize(table.empty_rows());
  if (profile.leading_zeros) item.notes.emplace_back("has leading zeros");
  if (profile.words && profile.numbers > 0) {
    item.notes.push_back(fmt::format("{} among numbers, first {} ({})", counted(profile.words.count, "word"),
                                     profile.words.quoted(), table.place(profile.words.line)));
  }
  return item;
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
  if (!array.chunk_shape.empty()) item.notes.push_back("filtered chunks of " + shape_text(array.chunk_shape));
  return item;
}

}  // namespace

std::vector<Item> take_inventory(World& world, const Source& source, const ReadOptions& options,
                                 const Logger& logger, bool counts_missing) {
  std::vector<Item> items;
  const auto count = [&](Array& array) {
    items.back().missing = count_missing(world, array, options.team.threads);
  };
  const auto add = [&](const ArrayPointer& array) {
    items.push_back(array_item(array->description()));
    if (counts_missing) count(*array);
  };
  const SourceKind kind = kind_of(source);
  if (is_table(kind)) {
    const TablePointer table = open_value_table(source, options, logger, false);
    for (const int64_t column : chosen_columns(*table, options)) {
      items.push_back(column_item(*table, column));
      if (!table->unread_type(column).empty()) {
        items.back() = {
            table->name(column), table->unread_type(column), items.back().shape, {}, {"cannot be read"}};
      } else if (table->declares_bytes(column)) {
        items.back() = {table->name(column), "bytes", items.back().shape, {}};
      } else if (table->declares_times(column)) {
        items.back().type = "time";
        if (counts_missing) count(*table->read_times(column));
      } else if (counts_missing && !table->counts_missing()) {
        count(*column_keys(*table, column, Logger(), KeyType::numbers).array);
      }
    }
  } else if (kind == SourceKind::one_array) {
    add(open_keys(source, options, logger, false).front().array);
    if (holds_npy_text(source)) items.back().type = "text";
  } else {
    for (const DatasetPointer& dataset :
         DatasetFile::open(source.first_file().path)->choose(source.selection, options.ignore, true)) {
      if (dataset->holds == Dataset::Holds::numbers) {
        add(open_dataset(source, dataset->name, options).array);
      } else {
        const bool is_records = dataset->holds == Dataset::Holds::records;
        items.push_back({dataset->name,
                         dataset->holds_text() ? "text"
                         : is_records          ? "table"
                                               : "other",
                         shape_text(dataset->shape),
                         {}});
        if (dataset->holds == Dataset::Holds::other) items.back().notes = {dataset->why_no_numbers};
      }
    }
  }
  return items;
}

}  // namespace rankwise::io
