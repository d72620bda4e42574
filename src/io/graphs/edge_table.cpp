// An edge list: a table of source, target and perhaps weight, whose vertices are ids or names.
#include <fmt/format.h>

#include <algorithm>

#include "src/io/graphs/edge_collector.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/tables/text_codes.hpp"

namespace rankwise::io {
namespace {

CellReader reader_of_ids(const Table& table) {
  ReadOptions options;
  options.decimal = table.reader_of(0).decimal();
  return {options, ' '};
}

class EdgeRows {
 public:
  EdgeRows(const Table& table, const std::vector<int64_t>& columns, const GraphOptions& options)
      : table_(table),
        columns_(columns),
        none_([&table](int64_t line) { return table.place(line); }, options),
        ids_(reader_of_ids(table)) {}

  Graph read_ids() const {
    // An end whose edge is left out is a vertex all the same.
    std::vector<std::vector<int64_t>> lone_ends(table_.parts());
    EdgeList list = none_.collect(crew(), table_.parts(), [&](int64_t part, EdgeCollector& edges) {
      read_part(part, edges, &lone_ends[part], [&](int64_t line, int64_t column, std::string_view text) {
        // A number that --missing names is about weights, and may still be an id.
        Cell cell = ids_.read(text);
        if (!cell.is_number()) cell = table_.reader_of(part).read(text);
        if (cell.kind == Cell::Kind::integer) return cell.integer;
        if (!cell.is_number()) throw missing_vertex(line, column);
        if (!is_exact_integer(cell.real))
          throw table_.error_at(line, "{} in column {} is not a whole number, and so no id", excerpt(text),
                                table_.name(column));
        return static_cast<int64_t>(cell.real);
      });
    });
    std::vector<int64_t> ids;
    for (const std::vector<int64_t>& own : lone_ends) ids.insert(ids.end(), own.begin(), own.end());
    return finish(Vertices(number_ids(list.edges, crew().join(table_.parts(), std::move(ids)))),
                  std::move(list));
  }

  Graph read_names() const {
    const int64_t first = crew().own(table_.parts()).begin;
    std::vector<TextCodes> names(crew().own(table_.parts()).size());
    std::vector<EdgeCollector> own =
        none_.collect_own(crew(), table_.parts(), [&](int64_t part, EdgeCollector& edges) {
          read_part(part, edges, nullptr, [&](int64_t line, int64_t column, std::string_view text) {
            if (table_.reader_of(part).read(text).is_missing_text() && !ids_.read(text).is_number())
              throw missing_vertex(line, column);
            return names[part - first].add(text);
          });
        });
    TextCodes::Order order = TextCodes::join(crew(), table_.parts(), std::move(names));
    for (size_t part = 0; part < own.size(); ++part) {
      const std::vector<int64_t>& place = order.place_of_code[part];
      for (apsp::Edge& edge : own[part].edges()) edge = {place[edge.from], place[edge.to], edge.weight};
    }
    return finish(Vertices(std::move(order.texts)),
                  EdgeCollector::join(crew(), table_.parts(), std::move(own)));
  }

 private:
  const Crew& crew() const { return table_.crew(); }
  Refusal missing_vertex(int64_t line, int64_t column) const {
    return table_.error_at(line, "the vertex in column {} is missing", table_.name(column));
  }

  template <class Vertex>
  void read_part(int64_t part, EdgeCollector& edges, std::vector<int64_t>* lone_ends,
                 const Vertex& vertex) const {
    const CellReader& reader = table_.reader_of(part);
    edges.reserve(table_.rows_of(part).size());
    table_.visit_rows(part, columns_, [&](int64_t line, Cells cells) {
      const int64_t from = vertex(line, columns_[0], cells[columns_[0]]);
      const int64_t to = vertex(line, columns_[1], cells[columns_[1]]);
      if (columns_.size() == 2) return edges.add(from, to);
      const size_t before = edges.edges().size();
      edges.add(from, to, reader.read(cells[columns_[2]]), cells[columns_[2]], line);
      if (edges.edges().size() == before && lone_ends != nullptr)
        lone_ends->insert(lone_ends->end(), {from, to});
    });
  }

  /// Replaces the ends of `edges` by their places among the ids, which it returns. `ids` are further ones.
  static std::vector<int64_t> number_ids(std::vector<apsp::Edge>& edges, std::vector<int64_t> ids) {
    const auto for_each_end = [&](const auto& visit) {
      for (apsp::Edge& edge : edges) visit(edge.from), visit(edge.to);
      for (int64_t& id : ids) visit(id);
    };
    int64_t low = std::numeric_limits<int64_t>::max();
    int64_t high = std::numeric_limits<int64_t>::min();
    for_each_end([&](int64_t id) { low = std::min(low, id), high = std::max(high, id); });

    std::vector<int64_t> sorted;
    if (int128{high} - low < 4 * int128{std::ssize(edges)}) {
      std::vector<uint32_t> places(high - low + 1);
      for_each_end([&](int64_t id) { places[id - low] = 1; });
      for (size_t offset = 0; offset < places.size(); ++offset) {
        if (std::exchange(places[offset], sorted.size()) != 0)
          sorted.push_back(low + static_cast<int64_t>(offset));
      }
      for_each_end([&](int64_t& id) { id = places[id - low]; });
      return sorted;
    }
    std::unordered_map<int64_t, int64_t> places;
    for_each_end([&](int64_t id) { places.try_emplace(id); });
    for (const auto& entry : places) sorted.push_back(entry.first);
    std::ranges::sort(sorted);
    for (int64_t place = 0; place < std::ssize(sorted); ++place) places[sorted[place]] = place;
    for_each_end([&](int64_t& id) { id = places[id]; });
    return sorted;
  }

  Graph finish(Vertices vertices, EdgeList&& list) const {
    if (vertices.size() > Vertices::most)
      throw bad_input("{}: a graph has from 1 to {} vertices, not {}", table_.path(), Vertices::most,
                      vertices.size());
    return graph_of_edges(table_.path(), std::move(vertices), std::move(list), crew().threads);
  }

  const Table& table_;
  const std::vector<int64_t>& columns_;
  EdgeCollector none_;
  CellReader ids_;
};

void report_doubtful_names(const Table& table, int64_t column, const Console& console) {
  const ColumnProfile& found = table.profile(column);
  if (found.words && found.holds_numbers()) {
    console.warning(fmt::format("{}: {} stands among numeric ids, so all vertices are read as names",
                                table.place(found.words.line), found.words.quoted()));
  }
  if (found.not_a_number)
    console.notice(fmt::format("{}: {} is kept as the name of a vertex", table.place(found.not_a_number.line),
                               found.not_a_number.quoted()));
}

}  // namespace

Graph read_edge_table(const Table& table, const std::vector<int64_t>& columns, const GraphOptions& options,
                      const Console& console) {
  const bool weighted = columns.size() == 3 && !options.unweighted;
  if (weighted && table.profile(columns[2]).numbers == 0 &&
      table.profile(columns[2]).words.text().find_first_of("0123456789") != 0) {
    throw bad_input(
        "{0}: column {1} holds no numbers to be weights; give --unweighted, or select columns as in {0}:0,1",
        table.path(), table.name(columns[2]));
  }
  if (weighted) table.require_numbers({columns[2]});
  console.notice(fmt::format("{}: edges from column {} to column {}{}", table.path(), table.name(columns[0]),
                             table.name(columns[1]),
                             weighted ? ", weighted by column " + table.name(columns[2]) : ""));
  table.crew().require_memory(
      static_cast<double>(table.rows()) * sizeof(apsp::Edge) * (options.undirected ? 4 : 2),
      "the edges of " + table.path());

  const auto holds_ids = [&](int64_t column) {
    const ColumnProfile& found = table.profile(column);
    return !found.words && found.numbers > 0 && found.all_whole && !found.leading_zeros &&
           !found.decimal_commas;
  };
  const EdgeRows rows(table, columns, options);
  if (holds_ids(columns[0]) && holds_ids(columns[1])) return rows.read_ids();
  for (const int64_t column : {columns[0], columns[1]}) {
    table.require_spelling(column);
    report_doubtful_names(table, column, console);
  }
  return rows.read_names();
}

}  // namespace rankwise::io
