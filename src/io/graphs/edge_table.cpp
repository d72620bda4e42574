// An edge list: a table of source, target and perhaps weight, whose vertices are ids or names.
#include <fmt/format.h>

#include <algorithm>

#include "src/io/graphs/edge_collector.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/graphs/vertex_numbers.hpp"

namespace rankwise::io {
namespace {

CellReader reader_of_ids(const Table& table) {
  ReadOptions options;
  options.decimal = table.reader_of(0).decimal();
  return {options, ' '};
}

/// The usual case, which needs no second look at the text: every cell is a finite number, and was kept.
std::optional<EdgeList> edges_of_kept_numbers(const Table& table, const std::vector<int64_t>& columns,
                                              const GraphOptions& options) {
  constexpr int64_t rows_at_once = 1 << 12;
  const auto is_whole = [&](int64_t column) {
    return table.keeps(column) && table.profile(column).numbers == table.rows();
  };
  if (!std::ranges::all_of(columns, is_whole) || !options.reading.missing.empty()) return std::nullopt;
  const int64_t width = std::ssize(columns);
  const int64_t copies = options.undirected ? 2 : 1;
  const bool is_weighted = width == 3 && !options.unweighted;
  const bool are_real = is_weighted && !table.profile(columns[2]).all_integers;
  const ArrayPointer array = table.read_columns(columns, std::vector<bool>(width)).array;
  EdgeList list{are_real ? type_of<double> : type_of<int64_t>,
                large_vector<apsp::Edge>(copies * table.rows())};
  const std::vector<Range> turns = Range{0, table.rows()}.pieces(rows_at_once);
  int64_t infinite = 0;
  TypeSet<int64_t, double>::visit(array->description().type, [&]<class T>(T) {
#pragma omp parallel for num_threads(table.crew().threads) reduction(+ : infinite) if (turns.size() > 1)
    for (const Range& rows : turns) {
      const std::vector<T> cells = read_values<T>(*array, {rows, {0, width}}, 1);
      apsp::Edge* edge = &list.edges[copies * rows.begin];
      for (const T* row = cells.data(); row != cells.data() + cells.size(); row += width) {
        infinite += std::isinf(row[width - 1]) ? 1 : 0;
        const auto from = static_cast<int64_t>(row[0]);
        const auto to = static_cast<int64_t>(row[1]);
        const int64_t weight = are_real      ? order_key(static_cast<double>(row[2]))
                               : is_weighted ? static_cast<int64_t>(row[2])
                                             : 1;
        *edge++ = {from, to, weight};
        if (options.undirected) *edge++ = {to, from, weight};
      }
    }
  });
  return infinite == 0 ? std::optional(std::move(list)) : std::nullopt;
}

class EdgeRows {
 public:
  EdgeRows(const Table& table, const std::vector<int64_t>& columns, const GraphOptions& options)
      : table_(table),
        columns_(columns),
        options_(options),
        none_([&table](int64_t line) { return table.place(line); }, options),
        ids_(reader_of_ids(table)) {}

  std::pair<Vertices, EdgeList> read_ids() const {
    if (std::optional<EdgeList> list = edges_of_kept_numbers(table_, columns_, options_))
      return {Vertices(number_ids(list->edges, {})), std::move(*list)};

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
    return {Vertices(number_ids(list.edges, crew().join(table_.parts(), std::move(ids)))), std::move(list)};
  }

  std::pair<Vertices, EdgeList> read_names() const {
    const int64_t first = crew().own(table_.parts()).begin;
    std::vector<TextCodes> names(crew().own(table_.parts()).size());
    std::vector<EdgeCollector> own =
        none_.collect_own(crew(), table_.parts(), [&](int64_t part, EdgeCollector& edges) {
          NameTickets tickets(edges.edges());
          read_part(part, edges, nullptr, [&](int64_t line, int64_t column, std::string_view text) {
            if (table_.reader_of(part).read(text).is_missing_text() && !ids_.read(text).is_number())
              throw missing_vertex(line, column);
            return tickets.ticket(text);
          });
          names[part - first] = std::move(tickets).finish();
        });
    TextCodes::Order order = TextCodes::join(crew(), table_.parts(), std::move(names));
    for (size_t part = 0; part < own.size(); ++part) {
      const std::vector<int64_t>& place = order.place_of_code[part];
      for (apsp::Edge& edge : own[part].edges()) edge = {place[edge.from], place[edge.to], edge.weight};
    }
    return {Vertices(std::move(order.texts)), EdgeCollector::join(crew(), table_.parts(), std::move(own))};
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

  const Table& table_;
  const std::vector<int64_t>& columns_;
  const GraphOptions& options_;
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

std::pair<Vertices, EdgeList> read_edge_table(const Table& table, const std::vector<int64_t>& columns,
                                              const GraphOptions& options, const Console& console) {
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
