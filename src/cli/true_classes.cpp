#include "src/cli/true_classes.hpp"
#include "src/io/text/cells.hpp"

#include <boost/algorithm/string.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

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
  for (const std::string& text : truth.texts->all().strings()) {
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
    : logger_(logger), of_rows_(classes.find(truth, threads)), correct_(classes.count()) {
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

void TrueClasses::add(int64_t first, std::span<const int64_t> predicted) {
  for (const int64_t guess : predicted) {
    const int64_t truth = of_rows_[first++];
    if (truth == io::Classes::unlabelled || guess == io::Classes::unlabelled) continue;
    ++known_;
    if (truth >= 0) ++(truth == guess ? correct_[truth] : mistakes_[truth * std::ssize(correct_) + guess]);
  }
}

std::vector<std::vector<int64_t>> TrueClasses::confusion(World& world) const {
  const int64_t classes = std::ssize(correct_);
  std::vector<std::vector<std::array<int64_t, 2>>> sends(world.size());
  for (const auto& [cell, count] : mistakes_) sends.front().push_back({cell, count});
  for (int64_t each = 0; each < classes; ++each)
    sends.front().push_back({each * classes + each, correct_[each]});
  std::vector counts(world.is_root() ? classes : 0, std::vector<int64_t>(classes));
  for (const auto& of_rank : world.all_to_all(sends)) {
    for (const auto& [cell, count] : of_rank) counts[cell / classes][cell % classes] += count;
  }
  return counts;
}

bool TrueClasses::score(World& world, nlohmann::ordered_json& result) const {
  const auto sum = [](const std::vector<int64_t>& counts) {
    return std::reduce(counts.begin(), counts.end());
  };
  const int64_t known = sum(world.all_gather(known_));
  const int64_t correct = sum(world.all_gather(sum(correct_)));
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
