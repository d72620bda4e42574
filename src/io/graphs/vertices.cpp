#include "src/io/graphs/vertices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/primitives/missing.hpp"
#include "src/io/array_views.hpp"
#include "src/io/key_arrays.hpp"
#include "src/io/source_kind.hpp"
#include "src/io/tables/open_table.hpp"

namespace rankwise::io {
namespace {

/// "7", and also "7.0" and "7e0", as programs that know only floats write ids.
std::optional<int64_t> parse_id(std::string_view text) {
  if (const auto integer = parse_integer(text)) return integer;
  const auto real = parse_real(text);
  return real && is_exact_integer(*real) ? std::optional(static_cast<int64_t>(*real)) : std::nullopt;
}

std::vector<int64_t> select_from_array(const Vertices& vertices, const Source& source,
                                       const Console& console) {
  std::vector<KeyArray> found = open_keys(source, {}, console, false);
  KeyArray& ids = found.front();
  ids.array = squeezed(std::move(ids.array));
  const std::string label = ids.array->description().label;
  if (found.size() != 1 || ids.array->description().shape.size() != 1)
    throw bad_input("--sources: {} is not one-dimensional", label);
  std::vector<int64_t> positions;
  const ElementType type = ids.array->description().type.is_integer() ? type_of<int64_t> : type_of<double>;
  TypeSet<int64_t, double>::visit(type, [&]<class T>(T) {
    const Box all = whole(ids.array->description().shape);
    for (const T id : read_values<T>(*widened(std::move(ids.array), type), all, 1))
      positions.push_back(vertices.require(is_missing(id) ? ""
                                           : ids.texts    ? (*ids.texts)[static_cast<int64_t>(id)]
                                                          : fmt::to_string(id),
                                           label));
  });
  return positions;
}

std::vector<int64_t> select_from_table(const Vertices& vertices, const Source& source,
                                       const Console& console) {
  // Whole lines are names, spaces and all, unless columns are asked for.
  ReadOptions options;
  if (source.selection.empty()) options.delimiter = '\t';
  const auto starts_with_no_vertex = [&](const Table& table) {
    const auto is_heading = [&](const std::string& cell) {
      return !vertices.find(cell) && table.read(cell).is_word();
    };
    return table.rows() > 0 && std::ranges::all_of(table.first_record().cells, is_heading);
  };
  const TablePointer opened = open_table(source, options, console, {starts_with_no_vertex});
  const Table& table = *opened;
  if (table.has_header() && source.selection.empty() && vertices.has_names()) {
    console.warning(
        fmt::format("{}: {} is no vertex, and is taken for a header", source.path, excerpt(table.name(0))));
  }
  const std::vector<int64_t> columns = table.selected();
  if (columns.size() != 1) throw bad_input("--sources: select one column of {0}, as in {0}:0", source.path);

  std::vector<int64_t> positions;
  table.for_each_row(columns, [&](int64_t line, auto cells) {
    positions.push_back(vertices.require(cells[columns.front()], table.place(line)));
  });
  return positions;
}

}  // namespace

Column Vertices::column(const std::vector<int64_t>& positions) const {
  const auto gather = [&](auto value_at) {
    std::vector<decltype(value_at(0))> values(positions.size());
    std::ranges::transform(positions, values.begin(), value_at);
    return values;
  };
  if (has_names()) return gather([&](int64_t position) { return names_[position]; });
  return gather([&](int64_t position) { return id(position); });
}

std::vector<int64_t> Vertices::all_positions() const {
  std::vector<int64_t> positions(size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

int64_t Vertices::count_below(int64_t wanted) const {
  if (!ids_.empty()) return std::ranges::lower_bound(ids_, wanted) - ids_.begin();
  return std::clamp(wanted, consecutive_.begin, consecutive_.end) - consecutive_.begin;
}

std::optional<int64_t> Vertices::find(std::string_view name) const {
  if (has_names()) {
    const auto found = std::lower_bound(names_.begin(), names_.end(), name);
    return found != names_.end() && *found == name ? std::optional(found - names_.begin()) : std::nullopt;
  }
  const auto wanted = parse_id(name);
  if (!wanted) return std::nullopt;
  const int64_t position = count_below(*wanted);
  return position < size() && id(position) == *wanted ? std::optional(position) : std::nullopt;
}

int64_t Vertices::require(std::string_view name, std::string_view origin) const {
  if (const auto position = find(name)) return *position;
  throw bad_input("{}: {} is not a vertex; they run from {} to {}", origin, excerpt(name),
                  excerpt(this->name(0)), excerpt(this->name(size() - 1)));
}

std::vector<int64_t> Vertices::select(const std::string& list, const Console& console) const {
  std::vector<int64_t> positions;
  if (names_a_file(list)) {
    const Source source = Source::parse(list);
    positions = (is_table(kind_of(source)) ? select_from_table : select_from_array)(*this, source, console);
  } else {
    for (const std::string& item : split_list(list)) {
      const auto interval = has_names() || find(item) ? std::nullopt : parse_interval(item);
      if (!interval) {
        positions.push_back(require(item, "--sources"));
        continue;
      }
      const auto [first, last] = *interval;
      if (first < id(0) || last > id(size() - 1) || last < first) {
        throw bad_input("--sources: {} is no range within the ids {} to {}", item, id(0), id(size() - 1));
      }
      for (int64_t at = count_below(first); at < size() && id(at) <= last; ++at) positions.push_back(at);
    }
  }
  if (positions.empty()) throw bad_input("--sources: '{}' names no vertex", list);
  return positions;
}

}  // namespace rankwise::io
