#include "src/io/arff.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "src/io/numbers.hpp"
#include "src/run/console.hpp"

namespace rankwise::io {
namespace {

/// The words and marks of one line, up to any comment.
class ArffLine {
 public:
  ArffLine(const TextFile& file, int64_t number, std::string_view text)
      : file_(file), number_(number), rest_(text) {}

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return rest_.empty() || rest_.front() == '%';
  }

  bool take(char mark) {
    if (at_end() || rest_.front() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Quoted, or else up to one of `ends`.
  std::string word(const char* ends = " \t,{}") {
    if (take('\'')) return up_to_quote('\'');
    if (take('"')) return up_to_quote('"');
    std::string_view plain = rest_.substr(0, rest_.find_first_of(ends));
    plain = plain.substr(0, plain.starts_with('%') ? 0 : plain.find(" %"));
    rest_.remove_prefix(plain.size());
    return std::string(plain.substr(0, plain.find_last_not_of(" \t") + 1));
  }

  /// Weka also ends a value at a space, but other writers leave spaces between commas unquoted.
  std::string value() { return word(has_commas_ ? "\t,{}" : " \t,{}"); }

  template <class... Args>
  Refusal error(fmt::format_string<Args...> cause, Args&&... args) const {
    return file_.error_at(number_, cause, std::forward<Args>(args)...);
  }

 private:
  std::string up_to_quote(char quote) {
    std::string text;
    for (size_t at = 0; at < rest_.size(); ++at) {
      if (rest_[at] == quote) {
        rest_.remove_prefix(at + 1);
        return text;
      }
      const bool is_escaped = rest_[at] == '\\' && at + 1 < rest_.size();
      const char letter = rest_[at += is_escaped ? 1 : 0];
      // An escaped line end becomes a space, so that rows keep their lines.
      text += !is_escaped ? letter : letter == 't' ? '\t' : letter == 'n' || letter == 'r' ? ' ' : letter;
    }
    throw error("a quote is never closed");
  }

  const TextFile& file_;
  int64_t number_;
  std::string_view rest_;
  bool has_commas_ = rest_.find(',') < rest_.rfind(" %");
};

std::string quoted_cell(const std::string& text) {
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

class ArffConverter {
 public:
  explicit ArffConverter(const std::string& path) : csv_{path, {}} {}

  void add(ArffLine line) {
    if (!line.at_end()) has_data_ ? add_row(line) : add_declaration(line);
    csv_.text += '\n';
  }

  TextFile finish() && {
    if (!has_data_) throw bad_input("{} is ARFF without an @data line; it may be cut off", csv_.path);
    return std::move(csv_);
  }

 private:
  void add_declaration(ArffLine& line) {
    const std::string keyword = boost::to_lower_copy(line.word());
    if (keyword == "@attribute") return add_attribute(line);
    if (keyword == "@relation") return;
    if (keyword != "@data" || names_.empty())
      throw line.error("@attribute{} is expected here", names_.empty() ? "" : " or @data");
    has_data_ = true;
    for (const std::string& name : names_) csv_.text += quoted_cell(name) + ',';
    csv_.text.pop_back();
  }

  void add_attribute(ArffLine& line) {
    names_.push_back(line.word());
    Declaration& declared = csv_.declared.emplace_back();
    std::set<std::string>& allowed = allowed_.emplace_back();
    if (line.take('{')) {
      declared.is_text = true;
      while (!line.take('}')) {
        if (line.at_end() || line.take('{')) throw line.error("the list of values lacks its closing brace");
        const std::string value = line.value();
        if (!value.empty() && value != "?" && allowed.insert(value).second) declared.values.push_back(value);
        line.take(',');
      }
      return;
    }
    const std::string type = boost::to_lower_copy(line.word(" \t[%"));
    declared.is_text = type == "string" || type == "date";
    if (!declared.is_text && type != "numeric" && type != "real" && type != "integer")
      throw line.error("the type {} is not read; it must be numeric, string, date or a list", excerpt(type));
  }

  std::vector<std::string> sparse_values(ArffLine& line) const {
    std::vector<std::string> values;
    values.reserve(names_.size());
    for (const Declaration& declared : csv_.declared)
      values.push_back(!declared.is_text ? "0" : declared.values.empty() ? "?" : declared.values.front());
    while (!line.take('}')) {
      const int64_t column = parse_integer(line.word()).value_or(-1);
      if (column < 0 || column >= std::ssize(values))
        throw line.error("a sparse row needs positions below {}, and a closing brace", values.size());
      values[column] = line.value();
      line.take(',');
    }
    line.take(',');
    return values;
  }

  void add_row(ArffLine& line) {
    std::vector<std::string> values = line.take('{') ? sparse_values(line) : std::vector<std::string>();
    for (bool has_comma = false; !line.at_end() || (has_comma && values.size() < names_.size());
         has_comma = line.take(',')) {
      if (line.take('{') || line.take('}'))
        throw line.error("weights of rows are not read; remove them, or quote a value that has a brace");
      values.push_back(line.value());
    }
    if (values.size() != names_.size()) {
      throw line.error("{}, but {} declared; mend the line", counted(std::ssize(values), "value"),
                       counted(std::ssize(names_), "attribute"));
    }
    for (size_t column = 0; column < values.size(); ++column)
      csv_.text += cell(line, column, values[column]) + ',';
    csv_.text.pop_back();
  }

  std::string cell(const ArffLine& line, size_t column, const std::string& value) const {
    const bool is_text = csv_.declared[column].is_text;
    if (value.empty() || value == "?" || (value == "NA" && !is_text)) return "?";
    if (is_text ? allowed_[column].empty() || allowed_[column].contains(value)
                : parse_real(value).has_value())
      return is_text ? quoted_cell(value) : value;
    throw line.error("{} is not {} attribute {}; correct it, or write ? for a missing value", excerpt(value),
                     is_text ? "declared for" : "a number, in the numeric", names_[column]);
  }

  TextFile csv_;
  bool has_data_ = false;
  std::vector<std::string> names_;
  std::vector<std::set<std::string>> allowed_;
};

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(line.size() + 1);
  return line;
}

}  // namespace

bool is_arff(const TextFile& file) {
  for (std::string_view rest = file.text; !rest.empty();) {
    ArffLine line(file, 0, take_line(rest));
    if (!line.at_end()) return line.take('@') && boost::iequals(line.word(" \t"), "relation");
  }
  return false;
}

TextFile convert_arff(const TextFile& file) {
  ArffConverter converter(file.path);
  int64_t number = 0;
  for (std::string_view rest = file.text; !rest.empty();) converter.add({file, ++number, take_line(rest)});
  return std::move(converter).finish();
}

}  // namespace rankwise::io
