// GraphML, as NetworkX, OSMnx, Gephi and igraph write it. Vertices keep the order of the file.
#include <boost/algorithm/string/trim.hpp>
#include <pugixml.hpp>

#include "src/io/graphs/edge_attributes.hpp"
#include "src/io/graphs/graph_formats.hpp"
#include "src/io/graphs/vertex_names.hpp"

namespace rankwise::io {
namespace {

struct EdgeKey {
  std::string name;
  std::string default_value;
};

std::string whole_text(const TextFile& file) {
  std::string text;
  LineBlocks blocks(file, 0);
  for (int64_t line = 1;;) {
    const std::string_view lines = blocks.next(0, line);
    if (lines.empty()) return text;
    line += std::ranges::count(lines, '\n');
    text += lines;
  }
}

/// By their ids.
std::map<std::string, EdgeKey, std::less<>> edge_keys(const pugi::xml_node& root) {
  std::map<std::string, EdgeKey, std::less<>> keys;
  for (const pugi::xml_node key : root.children("key")) {
    const std::string_view owner = key.attribute("for").as_string("all");
    const char* const id = key.attribute("id").value();
    if (owner == "edge" || owner == "all")
      keys[id] = {key.attribute("attr.name").as_string(id),
                  boost::trim_copy(std::string(key.child_value("default")))};
  }
  return keys;
}

}  // namespace

Graph read_graphml(const Source& source, const GraphOptions& options, const Logger& logger) {
  const TextFile file = options.reading.text_file(source.path);
  const std::string text = whole_text(file);
  const auto place = [&](int64_t offset) {
    return file.place(
        1 + std::count(text.begin(), text.begin() + std::clamp<int64_t>(offset, 0, std::ssize(text)), '\n'));
  };
  pugi::xml_document document;
  if (const auto parsed =
          document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
      !parsed)
    throw bad_input("{}: this is not well-formed XML ({}); is the file cut off?", place(parsed.offset),
                    parsed.description());
  const pugi::xml_node root = document.child("graphml");
  const pugi::xml_node graph = root.child("graph");
  if (!graph.child("node")) throw bad_input("{} is not GraphML with a graph that has vertices", source.path);
  if (graph.next_sibling("graph") || graph.child("hyperedge"))
    throw bad_input("{} has several graphs or hyperedges, and one plain graph is read", source.path);

  std::vector<std::string> ids;
  for (const pugi::xml_node node : graph.children("node")) {
    if (node.child("graph"))
      throw bad_input("{}: a graph within a vertex is not read", place(node.offset_debug()));
    ids.emplace_back(node.attribute("id").value());
  }
  Vertices vertices = labelled_vertices(std::move(ids), source.path);

  const auto keys = edge_keys(root);
  const bool is_undirected = std::string_view(graph.attribute("edgedefault").value()) == "undirected";
  auto edges = std::make_unique<EdgeAttributes>(source, options.reading, place);
  for (const pugi::xml_node edge : graph.children("edge")) {
    const auto end = [&](const char* role) {
      const char* const id = edge.attribute(role).value();
      const std::optional<int64_t> position = find_vertex(vertices, id);
      if (!position)
        throw bad_input("{}: the {} {} is no node of the graph", place(edge.offset_debug()), role,
                        excerpt(id));
      return std::to_string(*position);
    };
    std::string from = end("source");
    edges->add_edge(edge.offset_debug(), std::move(from), end("target"),
                    !edge.attribute("directed").as_bool(!is_undirected));
    for (const auto& [id, key] : keys) {
      if (!key.default_value.empty()) edges->set(key.name, key.default_value);
    }
    for (const pugi::xml_node data : edge.children("data")) {
      if (const auto key = keys.find(std::string_view(data.attribute("key").value())); key != keys.end())
        edges->set(key->second.name, boost::trim_copy(std::string(data.child_value())));
    }
  }
  edges->finish(options.reading, logger);
  if (edges->rows() == 0)
    return {source.path, "", std::move(vertices), EdgeList{type_of<int64_t>, {}}, !is_undirected};
  if (source.selection.size() > 1)
    throw bad_input("{0}: select only the attribute that is the weight, as in {0}:length", source.path);
  return graph_of_table(std::move(edges), options, logger, std::move(vertices));
}

}  // namespace rankwise::io
