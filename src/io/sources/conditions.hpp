// What `--where` names, and the numbers with which that is compared.
#pragma once

#include "src/io/sources/key_arrays.hpp"

namespace rankwise::io {

/// None unless `text` is NAME OP VALUE. Either may be in quotes.
std::optional<RowTest> parse_test(const std::string& text);

/// As a `Condition` has them.
struct OpenCondition {
  KeyArray tested;
  Comparison comparison;
  long double value = 0;
  std::optional<long double> last = {};
};

/// Collective. For each of the options' tests, of a column or dataset of the files of `source`.
std::vector<OpenCondition> open_conditions(const Source& source, const ReadOptions& options,
                                           const Logger& logger);

enum class ComparedAs { numbers, times, text };
ComparedAs compared_as(const Table& table, int64_t column, const RowTest& test);

/// Exactly, if it is an integer of 64 bits. True and False are 1 and 0.
std::optional<long double> number_of(const std::string& value);

}  // namespace rankwise::io
