// Takes the answers of `percentile` to its output.
#pragma once

#include "src/cli/columns_output.hpp"

namespace rankwise::cli {

class PercentileOutput final : public ColumnsOutput {
 public:
  PercentileOutput(Invocation& invocation, const ColumnsInput& input, std::vector<double> percents)
      : ColumnsOutput(invocation, input), percents_(std::move(percents)) {}

  void write(const std::string& dataset, Indices start, Indices count, const void* values) override;
  /// The values of which this rank has written the counts.
  int64_t own_count() const { return own_count_; }

 private:
  io::FileLayout layout_of(const std::vector<Dataset>& datasets) const override;
  io::CsvTable table() const override;

  std::vector<double> percents_;
  int64_t own_count_ = 0;
};

}  // namespace rankwise::cli
