#include "src/io/graphs/vertex_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/graphs/edge_columns.hpp"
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

bool is_usual_heading(const std::string& cell) {
  constexpr std::array<std::string_view, 18> usual{
      "target", "targets", "destination", "to",     "osmid",   "vertex", "vertices", "node",  "nodes",
      "id",     "name",    "names",       "source", "sources", "origin", "from",     "label", "zone"};
  return std::ranges::count(usual, boost::to_lower_copy(cell)) > 0;
}

/// The other options speak of the graph.
ReadOptions options_for_lists(const ReadOptions& options) {
  ReadOptions own;
  own.encoding = options.encoding;
  own.comments = options.comments;
  own.uses_valid_range = options.uses_valid_range;
  return own;
}

/// In C order.
std::vector<int64_t> positions_of(const Vertices& vertices, KeyArray ids) {
  const std::string label = ids.array->description().label;
  std::vector<int64_t> positions;
  const ElementType type = ids.array->description().type.is_integer() ? type_of<int64_t> : type_of<double>;
  TypeSet<int64_t, double>::visit(type, [&]<class T>(T) {
    const Box all = whole(ids.array->description().shape);
    for (const T id : read_values<T>(*widened(std::move(ids.array), type), all, 1))
      positions.push_back(require_vertex(vertices,
                                         is_missing(id) ? ""
                                         : ids.texts    ? std::string((*ids.texts)[static_cast<int64_t>(id)])
                                                        : fmt::to_string(id),
                                         label));
  });
  return positions;
}

std::vector<int64_t> select_from_array(const Vertices& vertices, const Source& source,
                                       const ReadOptions& options, const Logger& logger,
                                       const std::string& option) {
  std::vector<KeyArray> found = open_keys(source, options, logger, false);
  KeyArray& ids = found.front();
  ids.array = squeezed(std::move(ids.array));
  if (found.size() != 1 || ids.array->description().shape.size() != 1)
    throw bad_input("{}: {} is not one-dimensional", option, ids.array->description().label);
  return positions_of(vertices, std::move(ids));
}

/// A first line of words that are no vertices is a header.
TablePointer open_vertex_table(const Vertices& vertices, const Source& source, const ReadOptions& options,
                               const Logger& logger) {
  const auto starts_with_no_vertex = [&](const Table& table) {
    const auto is_heading = [&](const std::string& cell) {
      return !find_vertex(vertices, cell) && (cell.empty() || table.read(cell).is_word());
    };
    return HeaderVerdict{table.rows() > 0 && std::ranges::all_of(table.first_record().cells, is_heading)};
  };
  return open_table(source, options, logger, {starts_with_no_vertex});
}

std::vector<int64_t> select_from_table(const Vertices& vertices, const Source& source,
                                       const ReadOptions& given, const Logger& logger,
                                       const std::string& option) {
  // Whole lines are names, spaces and all, unless columns are asked for.
  ReadOptions options = given;
  if (source.selection.empty()) options.delimiter = '\t';
  const TablePointer opened = open_vertex_table(vertices, source, options, logger);
  const Table& table = *opened;
  if (table.has_written_header() && source.selection.empty() &&
      (vertices.has_names() ? !is_usual_heading(table.name(0))
                            : table.name(0).find_first_of("0123456789") == 0)) {
    throw table.error_at(table.first_record().line,
                         "{} is no vertex; correct it, or if it is a header, give {} {}",
                         excerpt(table.name(0)), option, shell_word(source.path + ':' + table.name(0)));
  }
  const std::vector<int64_t> columns = table.selected();
  if (columns.size() != 1) throw bad_input("{1}: select one column of {0}, as in {0}:0", source.path, option);

  std::vector<int64_t> positions;
  table.for_each_row(columns, [&](int64_t line, auto cells) {
    positions.push_back(require_vertex(vertices, cells[columns.front()], table.place(line)));
  });
  return positions;
}

}  // namespace

Vertices labelled_vertices(std::vector<std::string> labels, const std::string& origin) {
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

std::optional<int64_t> find_vertex(const Vertices& vertices, std::string_view name) {
  if (vertices.has_names()) return vertices.position_of_name(name);
  const auto id = parse_id(name);
  return id ? vertices.position_of_id(*id) : std::nullopt;
}

int64_t require_vertex(const Vertices& vertices, std::string_view name, std::string_view origin) {
  if (const auto position = find_vertex(vertices, name)) return *position;
  throw bad_input("{}: {} is not a vertex; they run from {} to {}", origin, excerpt(name),
                  excerpt(vertices.name(vertices.sorted(0))),
                  excerpt(vertices.name(vertices.sorted(vertices.size() - 1))));
}

bool names_a_file(const Vertices& vertices, const std::string& list) {
  return !find_vertex(vertices, list) && Source::exists(list);
}

std::vector<int64_t> select_vertices(const Vertices& vertices, const std::string& list,
                                     const ReadOptions& options, const Logger& logger,
                                     const std::string& option) {
  std::vector<int64_t> positions;
  if (names_a_file(vertices, list)) {
    const Source source = Source::parse(list);
    positions = (is_table(kind_of(source)) ? select_from_table : select_from_array)(
        vertices, source, options_for_lists(options), logger, option);
  } else {
    for (const std::string& item : split_list(list)) {
      const auto interval =
          vertices.has_names() || find_vertex(vertices, item) ? std::nullopt : parse_interval(item);
      if (!interval) {
        positions.push_back(require_vertex(vertices, item, option));
        continue;
      }
      const auto [first, last] = *interval;
      const int64_t lowest = vertices.id(vertices.sorted(0));
      const int64_t highest = vertices.id(vertices.sorted(vertices.size() - 1));
      if (first < lowest || last > highest || last < first)
        throw bad_input("{}: {} is no range within the ids {} to {}", option, item, lowest, highest);
      std::ranges::copy(vertices.positions_of_ids(first, last), std::back_inserter(positions));
    }
  }
  if (positions.empty()) throw bad_input("{}: '{}' names no vertex", option, list);
  return positions;
}

std::vector<std::pair<int64_t, int64_t>> select_trips(const Vertices& vertices, const Source& source,
                                                      const ReadOptions& options, const Logger& logger) {
  std::vector<std::pair<int64_t, int64_t>> trips;
  if (!is_table(kind_of(source))) {
    std::vector<KeyArray> found = open_keys(source, options_for_lists(options), logger, false);
    const Shape shape = found.front().array->description().shape;
    const bool is_matrix = found.size() == 1 && shape.size() == 2 && shape.back() == 2;
    if (!is_matrix &&
        (found.size() != 2 || shape.size() != 1 || found.back().array->description().shape != shape))
      throw bad_input("--paths: {} is neither two lists of one length nor an array of two columns",
                      source.path);
    const std::vector<int64_t> from = positions_of(vertices, std::move(found.front()));
    const std::vector<int64_t> to = is_matrix ? from : positions_of(vertices, std::move(found.back()));
    for (int64_t row = 0; row < shape.front(); ++row)
      trips.push_back(is_matrix ? std::pair(from[2 * row], from[2 * row + 1])
                                : std::pair(from[row], to[row]));
    return trips;
  }
  const TablePointer opened = open_vertex_table(vertices, source, options_for_lists(options), logger);
  const Table& table = *opened;
  std::vector<int64_t> columns = table.selected();
  if (source.selection.empty() && table.has_header()) {
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), [&](int64_t column) { return table.name(column); });
    // A first line of two misspelt names would look like any other header.
    if (const auto ends = find_usual_ends(names);
        ends || (vertices.has_names() && table.has_written_header()))
      columns = ends ? std::vector{ends->first, ends->second} : std::vector<int64_t>();
  }
  if (columns.size() != 2)
    throw bad_input("--paths: name two columns of {0} from and to, or select them, as in {0}:0,1",
                    source.path);
  logger.notice(fmt::format("{}: routes from {} to {}", source.path, table.name(columns.front()),
                            table.name(columns.back())));
  table.for_each_row(columns, [&](int64_t line, auto cells) {
    const int64_t from = require_vertex(vertices, cells[columns.front()], table.place(line));
    trips.emplace_back(from, require_vertex(vertices, cells[columns.back()], table.place(line)));
  });
  return trips;
}

}  // namespace rankwise::io
