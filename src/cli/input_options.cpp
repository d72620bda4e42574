#include "src/cli/input_options.hpp"

#include <filesystem>

#include "src/cli/common_options.hpp"
#include "src/cli/console.hpp"
#include "src/io/coordinates/periods.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {

std::optional<RowChoice> RowChoice::read(const Arguments& arguments, const std::string& option) {
  const auto text = arguments.text(option);
  if (!text) return std::nullopt;
  const auto refusal = [&] {
    return arguments.unsuitable(option, "A:B with 0 <= A < B, such as 0:100 or 100:");
  };
  const auto end_point = [&](const std::string& number) -> std::optional<int64_t> {
    if (number.empty()) return std::nullopt;
    if (io::parse_integer(number).value_or(-1) < 0) throw refusal();
    return io::parse_integer(number);
  };
  const size_t colon = text->find(':');
  if (colon == std::string::npos) throw refusal();
  const RowChoice choice{end_point(text->substr(0, colon)).value_or(0), end_point(text->substr(colon + 1)),
                         option};
  if (choice.end && choice.end <= choice.begin) throw refusal();
  return choice;
}

Range RowChoice::within(const Array::Description& array) const {
  const int64_t present = array.shape[array.row_axis];
  const Range rows{begin, end.value_or(present)};
  if (rows.begin >= present || rows.end > present)
    throw bad_input("{} has {}, and --{} reaches past them", array.label, counted(present, "row"), option);
  return rows;
}

std::optional<Period> read_period(const Arguments& arguments, const std::string& option) {
  const std::optional<std::string> text = arguments.text(option);
  const std::optional<Period> period = text ? io::parse_period(*text) : std::nullopt;
  if (text && !period)
    throw arguments.unsuitable(
        option,
        "A:B from the earlier to the later, each a year, month or day, such as 1981:2010 or 2003-06-01:");
  return period;
}

std::vector<io::KeyArray> open_named(const Invocation& invocation, const std::string& option,
                                     const io::Source& input, const OpenKeys& open,
                                     const std::string& otherwise) {
  const std::string text = invocation.arguments().text(option).value_or(otherwise);
  const io::Source own = input.selecting(io::split_list(text));
  if (own.selection.empty())
    throw invocation.arguments().unsuitable(option, "a list of columns or datasets, or a file");
  // A dataset beside compound rows is none of their columns.
  const auto is_alike = [&](const io::Source& source) {
    return io::is_table(io::kind_of(source)) == io::is_table(io::kind_of(input));
  };
  try {
    return open(own, is_alike(own));
  } catch (const Refusal& refusal) {
    if (io::Source::exists(text)) {
      const io::Source other = invocation.input(text);
      const bool is_own = other.matches == input.matches &&
                          std::filesystem::equivalent(other.first_file().path, input.first_file().path);
      return open(other, is_own && is_alike(other));
    }
    if (text.find('.') == std::string::npos) throw;
    throw Refusal(refusal.status(), fmt::format("{}; nor is there a file {}", message_of(refusal),
                                                text.substr(0, text.rfind(':'))));
  }
}

std::vector<io::KeyArray> open_named(const Invocation& invocation, const std::string& option,
                                     const io::Source& input, io::ReadOptions& options,
                                     const std::string& otherwise) {
  return open_named(
      invocation, option, input,
      [&](const io::Source& source, bool is_own) {
        io::ReadOptions for_keys = options;
        for_keys.ignore.clear();
        // Names that are given for other columns tell of a header here too.
        for_keys.claimed.insert(for_keys.claimed.end(), input.selection.begin(), input.selection.end());
        for_keys.claimed.insert(for_keys.claimed.end(), options.ignore.begin(), options.ignore.end());
        if (!is_own) for_keys.claimed.clear();
        if (!is_own) for_keys.tests.clear();
        if (!is_own && !source.is_pattern()) for_keys.stacks_files = false;
        if (!is_own)
          for_keys.of_keys = io::Holding::all_rows;  // Its ranks' rows are not those of the values.
        std::vector<io::KeyArray> keys = io::open_keys(source, for_keys, invocation.logger(), is_own);
        for (const std::string& item : is_own ? source.selection : std::vector<std::string>()) {
          const auto is_its_part = [&](const io::KeyArray& key) {
            return key.part && key.array->description().name == item;
          };
          options.claimed.push_back(std::ranges::any_of(keys, is_its_part) ? item.substr(0, item.rfind('.'))
                                                                           : item);
        }
        return keys;
      },
      otherwise);
}

OptionGroup options_for_arrays() {
  OptionGroup group = options_for_reading();
  group.options.insert(group.options.begin(),
                       {{"rows", "A:B", "only the rows from A up to, but not including, B"}, ignore_option});
  return group;
}

}  // namespace rankwise::cli
