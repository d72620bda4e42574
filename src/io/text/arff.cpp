#include "src/io/text/arff.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include "src/core/base/logger.hpp"
#include "src/io/sources/limits.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/strings.hpp"

namespace rankwise::io {
namespace {

using LetterSet = std::array<bool, 256>;

constexpr LetterSet set_of(std::string_view letters) {
  LetterSet set{};
  for (const uint8_t letter : letters) set[letter] = true;
  return set;
}

constexpr LetterSet word_ends = set_of(" \t,{}");
constexpr LetterSet value_ends = set_of("\t,{}");
constexpr LetterSet type_ends = set_of(" \t[%");

/// The words and marks of one line, up to any comment.
class ArffLine {
 public:
  /// Words lie in `text`, or else in `unescaped`.
  ArffLine(const TextFile& file, int64_t number, std::string_view text, std::deque<std::string>& unescaped)
      : file_(file), number_(number), rest_(text), unescaped_(unescaped) {}

  bool at_end() {
    while (!rest_.empty() && (rest_.front() == ' ' || rest_.front() == '\t')) rest_.remove_prefix(1);
    return rest_.empty() || rest_.front() == '%';
  }

  bool take(char mark) {
    if (at_end() || rest_.front() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Quoted, or else up to one of `ends`.
  std::string_view word(const LetterSet& ends = word_ends) {
    if (at_end()) return {};
    if (rest_.front() == '\'' || rest_.front() == '"') return quoted_word();
    size_t length = 0;
    while (length < rest_.size() && !ends[static_cast<uint8_t>(rest_[length])]) ++length;
    std::string_view plain =
        rest_.substr(0, has_comment_ ? rest_.substr(0, length).find(" %") : length).substr(0, length);
    rest_.remove_prefix(plain.size());
    while (plain.ends_with(' ')) plain.remove_suffix(1);
    return plain;
  }

  /// Weka also ends a value at a space, but other writers leave spaces between commas unquoted.
  std::string_view value() { return word(has_commas_ ? value_ends : word_ends); }

  template <class... Args>
  Refusal error(fmt::format_string<Args...> cause, Args&&... args) const {
    return file_.error_at(number_, cause, std::forward<Args>(args)...);
  }

 private:
  std::string_view quoted_word() {
    size_t close = 1;
    while (close < rest_.size() && rest_[close] != rest_.front()) close += rest_[close] == '\\' ? 2 : 1;
    if (close >= rest_.size()) throw error("a quote is never closed");
    const std::string_view inside = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    if (inside.find('\\') == std::string_view::npos) return inside;
    std::string& text = unescaped_.emplace_back();
    for (size_t at = 0; at < inside.size(); ++at) {
      const bool is_escaped = inside[at] == '\\';
      const char letter = inside[at += is_escaped ? 1 : 0];
      text += !is_escaped     ? letter
              : letter == 't' ? '\t'
              : letter == 'n' ? '\n'
              : letter == 'r' ? '\r'
                              : letter;
    }
    return text;
  }

  const TextFile& file_;
  int64_t number_;
  std::string_view rest_;
  std::deque<std::string>& unescaped_;
  bool has_comment_ = rest_.find('%') != std::string_view::npos;
  bool has_commas_ = rest_.find(',') < (has_comment_ ? rest_.rfind(" %") : rest_.size());
};

/// False if the list goes on in the next line.
bool add_listed_values(ArffLine& line, Arff::Attribute& attribute) {
  while (!line.take('}')) {
    if (line.at_end()) return false;
    const std::string_view value = line.take('{') ? "@attribute" : line.value();
    if (boost::istarts_with(value, "@attribute") || boost::iequals(value, "@data"))
      throw line.error("the list of values before this lacks its closing brace");
    if (!value.empty() && value != "?") attribute.values.emplace_back(value);
    line.take(',');
  }
  attribute.allowed.insert(attribute.values.begin(), attribute.values.end());
  return true;
}

/// False if its list goes on in the next line.
bool add_attribute(ArffLine& line, Arff& arff) {
  if (std::ssize(arff.names) == limits::columns)
    throw line.error("more than {} attributes, the limit", limits::columns);
  arff.names.emplace_back(line.word());
  Arff::Attribute& attribute = arff.attributes.emplace_back();
  attribute.is_text = true;
  if (line.take('{')) return add_listed_values(line, attribute);
  const std::string type = boost::to_lower_copy(std::string(line.word(type_ends)));
  attribute.is_text = type == "string" || type == "date";
  if (!attribute.is_text && type != "numeric" && type != "real" && type != "integer")
    throw line.error("the type {} is not read; it must be numeric, string, date or a list", excerpt(type));
  return true;
}

/// Most rows are nothing but values between commas. False for any other.
bool cut_bare_row(std::string_view text, std::vector<std::string_view>& cells) {
  static constexpr LetterSet marks = set_of(", \t{}'\"%");
  for (const char* start = text.begin();;) {
    const char* const end = std::find_if(start, text.end(), [](uint8_t letter) { return marks[letter]; });
    cells.emplace_back(start, end);
    if (end == text.end() || *end != ',') return end == text.end();
    start = end + 1;
  }
}

void cut_sparse_row(ArffLine& line, const Arff& arff, std::vector<std::string_view>& cells) {
  for (const Arff::Attribute& attribute : arff.attributes)
    cells.emplace_back(!attribute.is_text         ? "0"
                       : attribute.values.empty() ? "?"
                                                  : attribute.values.front().c_str());
  while (!line.take('}')) {
    const int64_t column = parse_integer(line.word()).value_or(-1);
    if (column < 0 || column >= std::ssize(cells))
      throw line.error("a sparse row needs positions below {}, and a closing brace", cells.size());
    cells[column] = line.value();
    line.take(',');
  }
  line.take(',');
}

}  // namespace

std::optional<Arff> Arff::read(const TextFile& file) {
  std::optional<Arff> arff;
  bool is_in_list = false;
  for (Records lines(file, whole_lines); lines.next();) {
    std::deque<std::string> unescaped;
    ArffLine line(file, lines.line(), lines.cells().front(), unescaped);
    if (line.at_end()) continue;
    if (is_in_list) {
      is_in_list = !add_listed_values(line, arff->attributes.back());
      continue;
    }
    if (!arff && !lines.cells().front().starts_with('@')) break;
    const std::string keyword = boost::to_lower_copy(std::string(line.word()));
    if (!arff && (keyword != "@relation" || line.take(','))) break;
    if (!arff) arff.emplace();
    if (keyword == "@attribute") {
      is_in_list = !add_attribute(line, *arff);
    } else if (keyword == "@data" && !arff->names.empty()) {
      arff->data = lines.position();
      return arff;
    } else if (keyword != "@relation" && !keyword.starts_with("@input") && !keyword.starts_with("@output")) {
      throw line.error("@attribute{} is expected here", arff->names.empty() ? "" : " or @data");
    }
  }
  if (arff) throw bad_input("{} is ARFF without an @data line; it may be cut off", file.path);
  return std::nullopt;
}

void Arff::refuse(const TextFile& file, int64_t line, size_t column, std::string_view text) const {
  throw file.error_at(line, "{} is not {} attribute {}; correct it, or write ? for a missing value",
                      excerpt(text), attributes[column].is_text ? "declared for" : "a number, in the numeric",
                      names[column]);
}

bool ArffRow::cut(int64_t number, std::string_view text) {
  cells_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  if (cut_bare_row(text, cells_) && cells_.size() == arff_.names.size()) return true;
  cells_.clear();
  ArffLine line(file_, number, text, unescaped_);
  if (line.at_end()) return false;
  if (line.take('{')) cut_sparse_row(line, arff_, cells_);
  for (bool has_comma = false; !line.at_end() || (has_comma && cells_.size() < arff_.names.size());
       has_comma = line.take(',')) {
    if (line.take('{') || line.take('}'))
      throw line.error("weights of rows are not read; remove them, or quote a value that has a brace");
    cells_.push_back(line.value());
  }
  if (cells_.size() != arff_.names.size()) {
    throw line.error("{}, but {} declared; mend the line", counted(std::ssize(cells_), "value"),
                     counted(std::ssize(arff_.names), "attribute"));
  }
  return true;
}

}  // namespace rankwise::io
