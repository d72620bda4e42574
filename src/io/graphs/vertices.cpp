#include "src/io/graphs/vertices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <numeric>

#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/sources/key_arrays.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/open_table.hpp"

namespace rankwise::io {
namespace {

/// "7", and also "7.0" and "7e0", as programs that know only floats write ids.
std::optional<int64_t> parse_id(std::string_view text) {
  if (const auto integer = parse_integer(text)) return integer;
  const auto real = parse_real(text);
  return real && is_exact_integer(*real) ? std::optional(static_cast<int64_t>(*real)) : std::nullopt;
}

template <class T>
std::vector<int64_t> sorting_order(const std::vector<T>& values) {
  if (std::ranges::is_sorted(values)) return {};
  std::vector<int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t position) -> const T& { return values[position]; });
  return order;
}

template <class T>
int64_t count_less(const std::vector<T>& values, const std::vector<int64_t>& order, const auto& wanted) {
  if (order.empty()) return std::lower_bound(values.begin(), values.end(), wanted) - values.begin();
  return std::ranges::partition_point(order, [&](int64_t position) { return values[position] < wanted; }) -
         order.begin();
}

bool is_usual_heading(const std::string& cell) {
  constexpr std::array<std::string_view, 13> usual{"vertex", "vertices", "node",   "nodes",   "id",
                                                   "name",   "names",    "source", "sources", "origin",
                                                   "from",   "label",    "zone"};
  return std::ranges::count(usual, boost::to_lower_copy(cell)) > 0;
}

std::vector<int64_t> select_from_array(const Vertices& vertices, const Source& source,
                                       const ReadOptions& options, const Console& console) {
  std::vector<KeyArray> found = open_keys(source, options, console, false);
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
                                       const ReadOptions& given, const Console& console) {
  // Whole lines are names, spaces and all, unless columns are asked for.
  ReadOptions options = given;
  if (source.selection.empty()) options.delimiter = '\t';
  const auto starts_with_no_vertex = [&](const Table& table) {
    const auto is_heading = [&](const std::string& cell) {
      return !vertices.find(cell) && table.read(cell).is_word();
    };
    return HeaderVerdict{table.rows() > 0 && std::ranges::all_of(table.first_record().cells, is_heading)};
  };
  const TablePointer opened = open_table(source, options, console, {starts_with_no_vertex});
  const Table& table = *opened;
  if (table.has_written_header() && source.selection.empty() && vertices.has_names() &&
      !is_usual_heading(table.name(0))) {
    throw table.error_at(table.first_record().line,
                         "{} is no vertex; correct it, or if it is a header, give --sources {}",
                         excerpt(table.name(0)), shell_word(source.path + ':' + table.name(0)));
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

Vertices::Vertices(std::vector<int64_t> ids) : ids_(std::move(ids)), order_(sorting_order(ids_)) {}

Vertices::Vertices(std::vector<std::string> names)
    : names_(std::move(names)), order_(sorting_order(names_)) {}

Vertices Vertices::labelled(std::vector<std::string> labels, const std::string& origin) {
  std::vector<int64_t> ids;
  for (const std::string& label : labels) {
    const auto id = parse_integer(label);
    if (!id || std::to_string(*id) != label) break;
    ids.push_back(*id);
  }
  Vertices vertices = ids.size() == labels.size() ? Vertices(std::move(ids)) : Vertices(std::move(labels));
  if (const auto twice = vertices.repeated())
    throw bad_input("{}: two vertices are called {}; rename one", origin, excerpt(vertices.name(*twice)));
  return vertices;
}

std::optional<int64_t> Vertices::repeated() const {
  for (int64_t rank = 1; rank < size() && consecutive_.empty(); ++rank) {
    const int64_t a = sorted(rank - 1);
    const int64_t b = sorted(rank);
    if (has_names() ? names_[a] == names_[b] : ids_[a] == ids_[b]) return b;
  }
  return std::nullopt;
}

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
  if (!ids_.empty()) return count_less(ids_, order_, wanted);
  return std::clamp(wanted, consecutive_.begin, consecutive_.end) - consecutive_.begin;
}

std::optional<int64_t> Vertices::find(std::string_view name) const {
  if (has_names()) {
    const int64_t rank = count_less(names_, order_, name);
    return rank < size() && names_[sorted(rank)] == name ? std::optional(sorted(rank)) : std::nullopt;
  }
  const auto wanted = parse_id(name);
  if (!wanted) return std::nullopt;
  const int64_t rank = count_below(*wanted);
  return rank < size() && id(sorted(rank)) == *wanted ? std::optional(sorted(rank)) : std::nullopt;
}

int64_t Vertices::require(std::string_view name, std::string_view origin) const {
  if (const auto position = find(name)) return *position;
  throw bad_input("{}: {} is not a vertex; they run from {} to {}", origin, excerpt(name),
                  excerpt(this->name(sorted(0))), excerpt(this->name(sorted(size() - 1))));
}

std::vector<int64_t> Vertices::select(const std::string& list, const ReadOptions& options,
                                      const Console& console) const {
  std::vector<int64_t> positions;
  if (names_a_file(list)) {
    const Source source = Source::parse(list);
    ReadOptions own;  // The other options speak of the graph.
    own.encoding = options.encoding;
    own.comments = options.comments;
    own.uses_valid_range = options.uses_valid_range;
    positions =
        (is_table(kind_of(source)) ? select_from_table : select_from_array)(*this, source, own, console);
  } else {
    for (const std::string& item : split_list(list)) {
      const auto interval = has_names() || find(item) ? std::nullopt : parse_interval(item);
      if (!interval) {
        positions.push_back(require(item, "--sources"));
        continue;
      }
      const auto [first, last] = *interval;
      const int64_t lowest = id(sorted(0));
      const int64_t highest = id(sorted(size() - 1));
      if (first < lowest || last > highest || last < first)
        throw bad_input("--sources: {} is no range within the ids {} to {}", item, lowest, highest);
      for (int64_t at = count_below(first); at < size() && id(sorted(at)) <= last; ++at)
        positions.push_back(sorted(at));
    }
  }
  if (positions.empty()) throw bad_input("--sources: '{}' names no vertex", list);
  return positions;
}

}  // namespace rankwise::io
