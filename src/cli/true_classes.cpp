#include "src/cli/true_classes.hpp"

#include <boost/algorithm/string.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "comm/partition.hpp"
#include "src/io/text/cells.hpp"

namespace rankwise::cli {

namespace {

constexpr int64_t rows_at_once = 1 << 18;

int64_t sum_over_ranks(World& world, int64_t own) {
  const std::vector<int64_t> all = world.all_gather(own);
  return std::reduce(all.begin(), all.end());
}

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

TrueClasses::TrueClasses(const Invocation& invocation, const io::Classes& classes, const io::KeyArray& truth)
    : world_(invocation.world()),
      logger_(invocation.logger()),
      classes_of_(classes.finder(truth, invocation.threads())),
      correct_(classes.count()) {
  const Array::Description& description = truth.array->description();
  const int64_t rows = description.shape.front();
  const Range own = description.shards.empty() ? Partition(rows, world_.size()).share(world_.rank())
                                               : description.shards[world_.rank()];
  int64_t missing = 0;
  int64_t strangers = 0;
  int64_t row = rows;  // Of the first stranger.
  for (const Range some : own.pieces(rows_at_once)) {
    const std::vector<int64_t> found = classes_of_(some);
    missing += std::ranges::count(found, io::Classes::unlabelled);
    strangers += std::ranges::count(found, io::Classes::no_class);
    if (strangers > 0 && row == rows)
      row = some.begin + (std::ranges::find(found, io::Classes::no_class) - found.begin());
  }
  missing = sum_over_ranks(world_, missing);
  strangers = sum_over_ranks(world_, strangers);
  tell_of_missing_truth(logger_, truth, missing);
  if (strangers == 0) return;
  const std::vector<int64_t> firsts = world_.all_gather(row);
  const auto finder = static_cast<int>(std::ranges::min_element(firsts) - firsts.begin());
  row = firsts[finder];
  const std::string example =
      world_.broadcast(finder == world_.rank() ? io::quote_label(truth, row) : "", finder);
  if (missing + strangers == rows) {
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
  for (const Range some : Range{0, std::ssize(predicted)}.pieces(rows_at_once)) {
    for (int64_t row = some.begin; const int64_t truth : classes_of_(some.shifted(first))) {
      const int64_t guess = predicted[row++];
      if (truth == io::Classes::unlabelled || guess == io::Classes::unlabelled) continue;
      ++known_;
      if (truth >= 0) ++(truth == guess ? correct_[truth] : mistakes_[truth * std::ssize(correct_) + guess]);
    }
  }
}

std::vector<std::vector<int64_t>> TrueClasses::confusion() const {
  const int64_t classes = std::ssize(correct_);
  std::vector<std::vector<std::array<int64_t, 2>>> sends(world_.size());
  for (const auto& [cell, count] : mistakes_) sends.front().push_back({cell, count});
  for (int64_t each = 0; each < classes; ++each)
    sends.front().push_back({each * classes + each, correct_[each]});
  std::vector counts(world_.is_root() ? classes : 0, std::vector<int64_t>(classes));
  for (const auto& of_rank : world_.all_to_all(sends)) {
    for (const auto& [cell, count] : of_rank) counts[cell / classes][cell % classes] += count;
  }
  return counts;
}

std::pair<int64_t, int64_t> TrueClasses::totals() const {
  return {sum_over_ranks(world_, std::reduce(correct_.begin(), correct_.end())),
          sum_over_ranks(world_, known_)};
}

std::optional<double> TrueClasses::accuracy() const {
  const auto [correct, known] = totals();
  return known > 0 ? std::optional(static_cast<double>(correct) / static_cast<double>(known)) : std::nullopt;
}

bool TrueClasses::score(nlohmann::ordered_json& result) const {
  const auto [correct, known] = totals();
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
