// Takes the answers of `percentile` to its output.
#pragma once

#include "src/cli/columns_input.hpp"
#include "src/cli/key_output.hpp"
#include "src/percentile/percentiles.hpp"

namespace rankwise::cli {

class PercentileOutput {
 public:
  /// Collective. With `keys`, results have an axis of groups.
  PercentileOutput(const JobContext& context, io::Output& output, const ColumnsInput& input,
                   std::vector<double> percents, Keys* keys = nullptr);

  void write(size_t dataset, const Box& box, const std::byte* values);
  /// Collective. The values in the rows that were used, less those that have been counted.
  int64_t count_missing(World& world) const;

  /// Collective.
  void close() {
    results_.close([&] { print_table(); });
  }

 private:
  io::FileLayout plan_file(const io::Output& output) const;
  void print_table();

  const ColumnsInput& input_;
  std::vector<double> percents_;
  Keys* keys_;
  io::Results results_;
  int64_t counted_ = 0;
};

}  // namespace rankwise::cli
