#include "src/io/graphs/edge_columns.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <regex>

#include "src/io/tables/identifiers.hpp"

namespace rankwise::io {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 21> usual_names{{
    {"source", "target"},     {"source", "destination"},
    {"source", "dest"},       {"src", "dst"},
    {"src", "dest"},          {"src", "tgt"},
    {"from", "to"},           {"fromnode", "tonode"},
    {"fromid", "toid"},       {"fromnodeid", "tonodeid"},
    {"sourceid", "targetid"}, {"origin", "destination"},
    {"origin", "dest"},       {"u", "v"},
    {"start", "end"},         {"tail", "head"},
    {"parent", "child"},      {"node1", "node2"},
    {"vertex1", "vertex2"},   {"id1", "id2"},
    {"nodea", "nodeb"},
}};

/// The first word of the first comment, in lower case.
std::string declaration(const Table& table) {
  const std::string& comment = table.form().first_comment;
  const size_t start = std::min(comment.find_first_not_of("#% \t"), comment.size());
  return boost::to_lower_copy(comment.substr(start, comment.find_first_of(" \t,:;.", start) - start));
}

bool is_konect(const Table& table) {
  const std::string word = declaration(table);
  return table.form().first_comment.starts_with('%') && (word == "sym" || word == "asym" || word == "bip");
}

bool is_date(const Table& table, int64_t column) {
  static const std::regex names("(.*[ _.-])?(timestamp|date|datetime|year)|(timestamp|date)[ _].*",
                                std::regex::icase);
  static const std::regex cells(R"(\d{4}-\d\d|(\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|\d\d? [A-Za-z]+ \d{4}).*)");
  return std::regex_match(table.name(column).substr(0, 100), names) ||
         std::regex_match(std::string(table.profile(column).words.text()), cells);
}

/// What its name or its cells show to be no weight, wherever it stands.
bool is_no_weight(const Table& table, int64_t column) {
  if (table.profile(column).is_named_numbers) return false;
  const std::string name = boost::to_lower_copy(table.name(column));
  return name == "key" || name == "id" || table.profile(column).is_named_text || is_date(table, column) ||
         is_identifier(table, column);
}

/// Text such as "5 km" or "$5" counts, so that it is refused and not passed over.
bool could_be_weight(const ColumnProfile& profile) {
  if (profile.is_declared_text || (profile.leading_zeros && !profile.is_named_numbers)) return false;
  static const std::regex amount("[^A-Za-z0-9]*[0-9].*");
  return profile.numbers > profile.words.count || std::regex_match(std::string(profile.words.text()), amount);
}

std::optional<int64_t> find_weight(const Table& table, const std::vector<int64_t>& ends,
                                   const GraphOptions& options) {
  std::vector<int64_t> named;
  std::vector<int64_t> others;
  for (const int64_t column : without(table.all_columns(), ends)) {
    if (boost::iequals(table.name(column), "weight") || boost::iequals(table.name(column), "length"))
      named.push_back(column);
  }
  for (const int64_t column : named.empty() ? without(table.all_columns(), ends) : std::vector<int64_t>()) {
    if (could_be_weight(table.profile(column)) && !is_no_weight(table, column)) others.push_back(column);
  }
  const std::vector<int64_t>& found = named.empty() ? others : named;
  if (found.empty()) return std::nullopt;
  if (found.size() == 1 && !is_identifier_name(table.name(found.front()))) return found.front();
  if (options.unweighted) return std::nullopt;
  throw bad_input("{0}: the weight could be {1}; select it, as in {2}, or give --unweighted", table.path(),
                  (found.size() > 1 ? "any of " : "") + table.list_names(found),
                  shell_word(table.path() + ':' + table.name(found.front())));
}

}  // namespace

std::optional<std::pair<int64_t, int64_t>> find_usual_ends(std::span<const std::string> cells) {
  std::vector<std::string> names;
  for (const std::string& cell : cells) {
    std::erase_if(names.emplace_back(boost::to_lower_copy(cell)),
                  [](char letter) { return letter == '_' || letter == ' '; });
  }
  const auto place = [&](std::string_view name) { return std::ranges::find(names, name) - names.begin(); };
  for (const auto& [source, target] : usual_names) {
    // Single letters are also the names of vertices.
    const bool may_be_edge = source == "u" && std::ranges::any_of(cells, [](const std::string& cell) {
                               return parse_real(cell).has_value();
                             });
    if (place(source) < std::ssize(names) && place(target) < std::ssize(names) && !may_be_edge)
      return std::pair(place(source), place(target));
  }
  // Such as from_stop and to_stop, if there is one such pair.
  std::vector<std::pair<int64_t, int64_t>> pairs;
  for (int64_t source = 0; source < std::ssize(names); ++source) {
    if (!boost::istarts_with(cells[source], "from_")) continue;
    if (const int64_t target = place("to" + names[source].substr(4)); target < std::ssize(names))
      pairs.emplace_back(source, target);
  }
  return pairs.size() == 1 ? std::optional(pairs.front()) : std::nullopt;
}

std::vector<int64_t> edge_columns(const Table& table, const GraphOptions& options) {
  std::vector<int64_t> columns = table.selected();
  const auto ends = table.has_header() ? find_usual_ends(table.first_record().cells) : std::nullopt;
  if (!table.selection().empty()) {
    if (columns.size() == 1 && ends && columns.front() != ends->first && columns.front() != ends->second)
      columns.insert(columns.begin(), {ends->first, ends->second});
  } else if (ends) {
    columns = {ends->first, ends->second};
    if (const auto weight = find_weight(table, columns, options)) columns.push_back(*weight);
  } else {
    if (is_konect(table) && columns.size() == 4) columns.pop_back();  // a time
    const bool starts_with_identifier =
        columns.size() > 2 && table.has_header() &&
        (table.first_record().cells.front().empty() || boost::istarts_with(table.name(0), "Unnamed: "));
    if (starts_with_identifier) columns.erase(columns.begin());
    if (columns.size() == 3 && is_no_weight(table, columns.back())) columns.pop_back();
  }
  if (columns.size() == 2 || columns.size() == 3) return columns;
  throw bad_input(
      "{0}: {1} by {2} is neither a square matrix nor an edge list of two or three columns; {3}",
      table.path(), counted(table.rows(), "row"), counted(std::ssize(columns), "column"),
      table.columns() < 2
          ? "see --delimiter and --format"
          : fmt::format("select source, target and weight, as in {}:0,1,2, or see --header", table.path()));
}

DeclaredDirection declared_direction(const Table& table, const GraphOptions& options) {
  const std::string word = declaration(table);
  if (is_konect(table) && word == "bip" && !options.format) {
    throw bad_input(
        "{} is bipartite, and numbers both sides from 1; give one side other ids, or --format edges to "
        "take equal ids as one vertex",
        table.path());
  }
  if (options.directed || options.undirected) return {};
  if ((is_konect(table) && word != "asym") || word == "undirected") return {true};
  for (int64_t column = 0; table.has_header() && column < table.columns(); ++column) {
    if (!boost::iequals(table.name(column), "type") || !table.profile(column).is_text()) continue;
    const std::vector<std::string> texts = std::move(table.read_columns({column}, {true}).texts[0]);
    const auto says_undirected = [](const std::string& text) { return boost::iequals(text, "undirected"); };
    if (std::ranges::none_of(texts, says_undirected)) continue;
    if (std::ranges::all_of(texts, says_undirected)) return {true};
    return {false, column};
  }
  return {};
}

}  // namespace rankwise::io
