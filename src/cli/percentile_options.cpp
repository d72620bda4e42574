#include "src/cli/percentile_options.hpp"

#include <cmath>

#include "src/io/sources/source.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {

std::vector<double> read_percents(const Arguments& arguments, const char* need) {
  const std::vector<std::string> items = io::split_list(arguments.text("percent").value_or(""));
  if (items.empty()) throw wrong_usage("{}", need);
  std::vector<double> percents;
  for (const std::string& item : items) {
    const double percent = io::parse_real(item).value_or(-1);
    if (!(percent >= 0 && percent <= 100))
      throw wrong_usage("-p takes numbers from 0 to 100, not '{}'", item);
    percents.push_back(std::fabs(percent));
  }
  return percents;
}

PercentileMethod read_method(const Arguments& arguments, PercentileMethod otherwise) {
  using Method = PercentileMethod;
  return arguments
      .choice<Method>("method", {{"inverted_cdf", Method::inverted_cdf},
                                 {"averaged_inverted_cdf", Method::averaged_inverted_cdf},
                                 {"closest_observation", Method::closest_observation},
                                 {"interpolated_inverted_cdf", Method::interpolated_inverted_cdf},
                                 {"hazen", Method::hazen},
                                 {"weibull", Method::weibull},
                                 {"linear", Method::linear},
                                 {"median_unbiased", Method::median_unbiased},
                                 {"normal_unbiased", Method::normal_unbiased},
                                 {"lower", Method::lower},
                                 {"higher", Method::higher},
                                 {"midpoint", Method::midpoint},
                                 {"nearest", Method::nearest}})
      .value_or(otherwise);
}

std::optional<int64_t> read_window(const Arguments& arguments) {
  const std::optional<int64_t> window = arguments.integer("window", 1, 365);
  if (window && *window % 2 == 0) throw arguments.unsuitable("window", "an odd number of days");
  return window;
}

}  // namespace rankwise::cli
