// NetworkX's edge list, in which a Python dictionary ends each line: 1 2 {'weight': 3}
#include <boost/algorithm/string/trim.hpp>

#include "src/io/graphs/edge_attributes.hpp"
#include "src/io/graphs/graph_formats.hpp"

namespace rankwise::io {
namespace {

constexpr Dialect commented_lines{'\n', "#", false};
// A line of a pattern is that of a file, plus this many for each file before it.
constexpr int64_t lines_per_list = int64_t{1} << 40;

/// Takes what comes before the first `end` outside quotes and brackets, and passes that too.
std::string_view take_item(std::string_view& text, char end) {
  int64_t depth = 0;
  char quote = 0;
  size_t at = 0;
  for (; at < text.size() && (quote != 0 || depth > 0 || text[at] != end); ++at) {
    const char letter = text[at];
    if (quote != 0) {
      at += letter == '\\' ? 1 : 0;
      if (letter == quote) quote = 0;
    } else if (letter == '\'' || letter == '"') {
      quote = letter;
    } else {
      depth += letter == '(' || letter == '[' || letter == '{'   ? 1
               : letter == ')' || letter == ']' || letter == '}' ? -1
                                                                 : 0;
    }
  }
  const std::string_view item = text.substr(0, at);
  text.remove_prefix(std::min(at + 1, text.size()));
  return item;
}

/// Without its quotes, or the type that NumPy writes around a number.
std::string bare_value(std::string_view item) {
  std::string text = boost::trim_copy(std::string(item));
  if (text.starts_with("np.") && text.ends_with(')') && text.find('(') != std::string::npos)
    text = text.substr(text.find('(') + 1, text.size() - text.find('(') - 2);
  const bool is_quoted =
      text.size() > 1 && (text.front() == '\'' || text.front() == '"') && text.back() == text.front();
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

/// Where the dictionary starts, or 0.
size_t start_of_dictionary(std::string_view line) {
  const size_t brace = line.find('{');
  if (brace == std::string_view::npos || brace == 0 || !line.ends_with('}')) return 0;
  const bool is_set_apart = std::string_view(" \t,;|").find(line[brace - 1]) != std::string_view::npos;
  return is_set_apart && line.substr(brace + 1, 1).find_first_of("}'\"") == 0 ? brace : 0;
}

}  // namespace

bool has_dictionaries(const TextFile& file, const ReadOptions& options) {
  Records lines(file, commented_lines);
  lines.skip_lines(options.skip_rows);
  return lines.next() && start_of_dictionary(lines.cells().front()) > 0;
}

Graph read_networkx(const Source& source, const GraphOptions& options, const Logger& logger) {
  const std::vector<Source> files = source.files();
  auto edges = std::make_unique<EdgeAttributes>(source, options.reading, [files](int64_t line) {
    return TextFile{files[line / lines_per_list].path}.place(line % lines_per_list);
  });
  for (int64_t index = 0; index < std::ssize(files); ++index) {
    const TextFile file = options.reading.text_file(files[index].path);
    Records lines(file, commented_lines);
    lines.skip_lines(options.reading.skip_rows);
    while (lines.next()) {
      const std::string_view line = lines.cells().front();
      const size_t brace = start_of_dictionary(line);
      Records ends(line.substr(0, brace - 1), {brace > 0 ? line[brace - 1] : ' ', "", false});
      if (brace == 0 || !ends.next() || ends.width() != 2)
        throw file.error_at(lines.line(),
                            "expected two vertices and their attributes, as in 1 2 {{'weight': 3}}");
      edges->add_edge(index * lines_per_list + lines.line(), std::string(ends.cells()[0]),
                      std::string(ends.cells()[1]));
      for (std::string_view items = line.substr(brace + 1, line.size() - brace - 2); !items.empty();) {
        const std::string name = bare_value(take_item(items, ':'));
        edges->set(name, bare_value(take_item(items, ',')));
      }
    }
  }
  edges->finish(options.reading, logger);
  return graph_of_table(std::move(edges), options, logger);
}

}  // namespace rankwise::io
