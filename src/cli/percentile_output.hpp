// Takes the answers of `percentile` to its output, and applies `--nan`.
#pragma once

#include "src/cli/columns_input.hpp"
#include "src/cli/key_output.hpp"
#include "src/percentile/percentiles.hpp"

namespace rankwise::cli {

enum class Nan { skip, propagate, error };

class PercentileOutput {
 public:
  /// Collective. With `keys`, results have an axis of groups.
  PercentileOutput(const Context& context, io::Output& output, const ColumnsInput& input,
                   std::vector<double> percents, Nan nan, Keys* keys = nullptr);

  /// `rows` has the size of each of `groups`, or without keys that of a column.
  void take(const Box& slab, Range groups, const std::vector<int64_t>& rows,
            const percentile::Percentiles::Answer& answer);

  /// Collective. Returns the number of missing values.
  int64_t close();

 private:
  io::FileLayout plan_file(const io::Output& output) const;
  Refusal name_missing_value(const Box& slab, int64_t column) const;
  void print_table();

  Context context_;
  const ColumnsInput& input_;
  std::vector<double> percents_;
  Nan nan_;
  Keys* keys_;
  io::Results results_;
  int64_t missing_ = 0;
};

}  // namespace rankwise::cli
