#include "src/cli/suggestion.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

namespace rankwise::cli {
namespace {

/// Letters added, dropped, changed or swapped.
size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector steps(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      steps[i][j] = i == 0 || j == 0 ? i + j
                                     : std::min({steps[i - 1][j] + 1, steps[i][j - 1] + 1,
                                                 steps[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        steps[i][j] = std::min(steps[i][j], steps[i - 2][j - 2] + 1);
    }
  }
  return steps[a.size()][b.size()];
}

}  // namespace

std::string suggestion(const std::string& typed, const std::vector<std::string>& known) {
  const std::string word = boost::to_lower_copy(typed.substr(0, 64));
  const size_t letters = word.size() - std::min(word.find_first_not_of('-'), word.size());
  size_t least = 2 + letters / 5;
  std::string best;
  for (const std::string& each : known) {
    const bool is_part = letters >= 3 && (each.starts_with(word) || each.ends_with(' ' + word));
    const size_t distance = is_part ? 1 : edit_distance(word, each);
    if (distance >= least || letters < 2) continue;
    least = distance;
    best = each;
  }
  return best.empty() ? "" : "; did you mean " + best + "?";
}

}  // namespace rankwise::cli
