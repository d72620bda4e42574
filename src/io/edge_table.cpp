// An edge list: a table of source, target and perhaps weight, whose vertices are ids or names.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "src/io/edge_collector.hpp"
#include "src/io/graph_formats.hpp"

namespace rankwise::io {
namespace {

/// Numbers each vertex as it first occurs, and sorts them at the end.
template <class Key>
class VertexIndex {
 public:
  int64_t number(Key key) { return numbers_.try_emplace(std::move(key), std::ssize(numbers_)).first->second; }

  Graph finish(EdgeCollector& edges) const {
    std::vector<std::pair<Key, int64_t>> sorted(numbers_.begin(), numbers_.end());
    std::ranges::sort(sorted);
    std::vector<Key> keys;
    std::vector<int64_t> positions(sorted.size());
    for (auto& [key, number] : sorted) {
      positions[number] = std::ssize(keys);
      keys.push_back(std::move(key));
    }
    return edges.finish(Vertices(std::move(keys)), positions);
  }

 private:
  std::unordered_map<Key, int64_t> numbers_;
};

template <class Key>
Graph collect_edges(const Table& table, const std::vector<int64_t>& columns, const GraphOptions& options) {
  constexpr bool are_names = std::is_same_v<Key, std::string>;
  EdgeCollector edges(table.file(), options);
  VertexIndex<Key> index;
  ReadOptions for_ids;
  for_ids.decimal = options.reading.decimal;
  const CellReader ids(for_ids, ' ');
  table.for_each_row([&](int64_t line, auto cells) {
    const auto vertex = [&](int64_t column) {
      // A number that --missing names is about weights, and may still be an id.
      const Cell plain = ids.read(cells[column]);
      const Cell cell = plain.is_number() ? plain : table.read(cells[column]);
      if (cell.kind == Cell::Kind::blank || cell.kind == Cell::Kind::named_missing ||
          (!are_names && !cell.is_number())) {
        throw table.file().error_at(line, "the vertex in column {} is missing", table.name(column));
      }
      if constexpr (are_names) {
        return index.number(std::string(cells[column]));
      } else {
        return index.number(cell.kind == Cell::Kind::integer ? cell.integer
                                                             : static_cast<int64_t>(cell.real));
      }
    };
    const int64_t from = vertex(columns[0]);
    const int64_t to = vertex(columns[1]);
    if (columns.size() == 2) return edges.add(from, to);
    edges.add(from, to, table.read(cells[columns[2]]), cells[columns[2]], line);
  });
  return index.finish(edges);
}

void report_doubtful_names(const Table& table, int64_t column, const Console& console) {
  const ColumnProfile& found = table.profile(column);
  const std::string& path = table.file().path;
  if (found.words && found.holds_numbers()) {
    console.warning(fmt::format("{}, line {}: {} stands among numeric ids, so all vertices are read as names",
                                path, found.words.line, excerpt(found.words.text)));
  }
  if (found.not_a_number) {
    console.notice(fmt::format("{}, line {}: {} is kept as the name of a vertex", path,
                               found.not_a_number.line, excerpt(found.not_a_number.text)));
  }
}

}  // namespace

Graph read_edge_table(const Table& table, const std::vector<int64_t>& columns, const GraphOptions& options,
                      const Console& console) {
  const bool weighted = columns.size() == 3 && !options.unweighted;
  if (weighted && table.profile(columns[2]).numbers == 0 &&
      table.profile(columns[2]).words.text.find_first_of("0123456789") != 0) {
    throw bad_input(
        "{0}: column {1} holds no numbers to be weights; give --unweighted, or select columns as in {0}:0,1",
        table.file().path, table.name(columns[2]));
  }
  if (weighted) table.require_numbers({columns[2]});
  console.notice(fmt::format("{}: edges from column {} to column {}{}", table.file().path,
                             table.name(columns[0]), table.name(columns[1]),
                             weighted ? ", weighted by column " + table.name(columns[2]) : ""));

  const auto holds_ids = [&](int64_t column) {
    const ColumnProfile& found = table.profile(column);
    return !found.words && found.numbers > 0 && found.all_whole && !found.leading_zeros &&
           !found.decimal_commas;
  };
  if (holds_ids(columns[0]) && holds_ids(columns[1])) return collect_edges<int64_t>(table, columns, options);
  report_doubtful_names(table, columns[0], console);
  report_doubtful_names(table, columns[1], console);
  return collect_edges<std::string>(table, columns, options);
}

}  // namespace rankwise::io
