#include "src/cli/true_classes.hpp"
#include "src/io/text/cells.hpp"

#include <boost/algorithm/string.hpp>
#include <map>
#include <nlohmann/json.hpp>

namespace rankwise::cli {

namespace {

/// "Yes" beside the class "yes", or ">50K." beside ">50K", would lower the score for no reason.
void refuse_other_spellings(const io::Classes& classes, const io::KeyArray& truth) {
  const auto* const names = std::get_if<std::vector<std::string>>(&classes.names());
  if (names == nullptr || !truth.texts) return;
  const auto folded = [](const std::string& text) {
    return boost::to_lower_copy(boost::trim_copy_if(text, boost::is_any_of(" .")));
  };
  std::multimap<std::string, std::string_view> spellings;
  for (const std::string& name : *names) spellings.emplace(folded(name), name);
  for (const std::string& text : *truth.texts) {
    const auto [first, last] = spellings.equal_range(folded(text));
    if (first == last || io::parse_boolean(text) ||
        std::any_of(first, last, [&](const auto& known) { return known.second == text; }))
      continue;
    throw bad_input("{}: the true label {} is no class, but {} is; spell them alike",
                    truth.array->description().label, io::excerpt(text), io::excerpt(first->second));
  }
}

}  // namespace

TrueClasses::TrueClasses(const Logger& logger, int threads, const io::Classes& classes,
                         const io::KeyArray& truth)
    : logger_(logger), of_rows_(classes.find(truth, threads)) {
  const Array::Description& description = truth.array->description();
  tell_of_missing_truth(logger_, truth, std::ranges::count(of_rows_, io::Classes::unlabelled));
  const int64_t strangers = std::ranges::count(of_rows_, io::Classes::no_class);
  if (strangers == 0) return;
  const int64_t row = std::ranges::find(of_rows_, io::Classes::no_class) - of_rows_.begin();
  const std::string example = io::quote_label(truth, row);
  if (std::ranges::max(of_rows_) < 0) {
    throw bad_input(
        "{}: none of the true labels, such as {}, is a class, such as {}; correct them, or see --truth",
        description.label, example, io::excerpt(text_at(classes.names(), 0)));
  }
  refuse_other_spellings(classes, truth);
  logger_.notice(fmt::format("{}, row {}: the true label {} is no class, and counts as wrong ({} in all)",
                             description.label, description.axes.front().number(row), example,
                             counted(strangers, "row")));
}

bool TrueClasses::score(const std::vector<int64_t>& predicted, nlohmann::ordered_json& result) const {
  int64_t known = 0;
  int64_t correct = 0;
  for (size_t row = 0; row < predicted.size(); ++row) {
    if (of_rows_[row] == io::Classes::unlabelled || predicted[row] == io::Classes::unlabelled) continue;
    ++known;
    correct += of_rows_[row] == predicted[row] ? 1 : 0;
  }
  if (known == 0) return false;
  const double accuracy = static_cast<double>(correct) / static_cast<double>(known);
  result.update({{"correct", correct}, {"accuracy", accuracy}});
  logger_.notice(fmt::format("{} of {} correct: {:.2f}%", correct, known, 100 * accuracy));
  return true;
}

void tell_of_missing_truth(const Logger& logger, const io::KeyArray& truth, int64_t missing) {
  const Array::Description& description = truth.array->description();
  if (missing == 0 || missing == description.shape.front()) return;
  logger.notice(fmt::format("{}: the true answer is missing in {}, which the score leaves out",
                            description.label, counted(missing, "row")));
}

}  // namespace rankwise::cli
